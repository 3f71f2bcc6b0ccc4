//! Joins objects into one that links as they would have, section for section.

use std::collections::HashMap;

use crate::link::duplicate;
use crate::{Binding, Definition, Diagnostic, Object, ObjectSymbol};

pub fn merge(objects: &[Object]) -> Result<Object, Diagnostic> {
    objects.iter().try_for_each(Object::check_relocatable)?;
    let mut merged = Object::new("", objects.iter().map(|it| it.arch).max().unwrap_or_default());
    // The place of each shared name, and the object whose symbol stands there.
    let mut shared: HashMap<&str, (usize, &Object)> = HashMap::new();
    for object in objects {
        let mut indices = Vec::new();
        for original in &object.symbols {
            let mut symbol = original.clone();
            if let Definition::InSection { section, .. } = &mut symbol.definition {
                *section += merged.sections.len();
            }
            let fresh = &mut (merged.symbols.len(), object);
            let (index, owner) = match symbol.binding {
                Binding::Weak | Binding::Global => shared.entry(&original.name).or_insert(*fresh),
                Binding::Anonymous | Binding::Local => fresh,
            };
            indices.push(*index);
            match merged.symbols.get_mut(*index) {
                None => merged.symbols.push(symbol),
                Some(earlier) if strength(&symbol) > strength(earlier) => {
                    (*earlier, *owner) = (symbol, object)
                }
                Some(earlier) if strength(&symbol) == (true, Binding::Global) => {
                    return Err(duplicate((object, &symbol), (owner, earlier)));
                }
                Some(_) => {}
            }
        }
        for mut section in object.sections.iter().cloned() {
            for relocation in &mut section.relocations {
                relocation.symbol = indices[relocation.symbol];
            }
            merged.sections.push(section);
        }
    }
    Ok(merged)
}

fn strength(symbol: &ObjectSymbol) -> (bool, Binding) {
    (symbol.definition != Definition::Undefined, symbol.binding)
}
