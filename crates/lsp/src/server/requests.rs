//! The requests that the server answers.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use ipusim_program::SourceFile;
use lsp_server::{ErrorCode, Request, Response};
use lsp_types::{
    CodeAction, CodeActionParams, CodeLens, CodeLensParams, Command, CompletionItem,
    DocumentSymbol, DocumentSymbolParams, ExecuteCommandParams, Hover, InlayHint, InlayHintParams,
    Location, Position, Range, ReferenceParams, SignatureHelp, TextDocumentPositionParams as At,
    Uri,
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value as Json, json};

use super::Server;
use crate::{
    case_keys, cases::KnownCase, completion, cursor::Cursor, documents::path_of, hover, outline,
    position, signature,
};

/// Its arguments are the URI of an open file, and optionally that of the case to use for it.
const RUN_CASE: &str = "ipusim.runCase";

type Answer = Result<Json, (ErrorCode, String)>;

/// The parameters of `ipusim/cases`. With a file, it lists only the cases that use it.
#[derive(Deserialize)]
struct CasesParams {
    uri: Option<Uri>,
}

pub fn capabilities() -> Json {
    json!({
        "textDocumentSync": { "openClose": true, "change": 1, "save": true },
        "hoverProvider": true,
        "completionProvider": { "triggerCharacters": ["$", ".", "#"], "resolveProvider": true },
        "signatureHelpProvider": { "triggerCharacters": [" ", ",", "("] },
        "definitionProvider": true,
        "referencesProvider": true,
        "documentSymbolProvider": true,
        "codeActionProvider": true,
        "codeLensProvider": {},
        "inlayHintProvider": true,
        "executeCommandProvider": { "commands": [RUN_CASE] },
    })
}

fn parse<P: DeserializeOwned>(params: Json) -> Result<P, (ErrorCode, String)> {
    serde_json::from_value(params).map_err(|error| (ErrorCode::InvalidParams, error.to_string()))
}

fn with<P: DeserializeOwned, T: Serialize>(params: Json, answer: impl FnOnce(P) -> T) -> Answer {
    Ok(json!(answer(parse(params)?)))
}

impl Server {
    pub(super) fn answer(&mut self, Request { id, method, params }: Request) -> Response {
        let answer = match method.as_str() {
            "textDocument/hover" => with(params, |at| self.hover(&at)),
            "textDocument/completion" => with(params, |at| self.complete(&at)),
            "completionItem/resolve" => with(params, |it| completion::resolve(it, self.reference)),
            "textDocument/signatureHelp" => with(params, |at| self.signatures(&at)),
            "textDocument/definition" => with(params, |at| self.definition(&at)),
            "textDocument/references" => with(params, |it| self.references(it)),
            "textDocument/documentSymbol" => with(params, |it| self.outline(it)),
            "textDocument/codeAction" => with(params, |it| self.actions(it)),
            "textDocument/codeLens" => with(params, |it| self.lens(it)),
            "textDocument/inlayHint" => with(params, |it| self.hints(it)),
            "workspace/executeCommand" => parse(params).and_then(|it| self.execute(it)),
            "ipusim/cases" => with(params, |it| self.cases(it)),
            _ => Err((ErrorCode::MethodNotFound, format!("ipusim does not answer `{method}`"))),
        };
        match answer {
            Ok(result) => Response::new_ok(id, result),
            Err((code, message)) => Response::new_err(id, code as i32, message),
        }
    }

    fn in_source<T>(&self, at: &At, answer: impl FnOnce(Cursor) -> Option<T>) -> Option<T> {
        self.workspace.with_cursor(&path_of(&at.text_document.uri), at.position, answer)
    }

    /// The text and the offset, if the place is in a case.
    fn in_case(&self, at: &At) -> Option<(&Arc<SourceFile>, usize)> {
        let path = path_of(&at.text_document.uri);
        let file = self.workspace.cases.get(&path).and(self.workspace.documents.get(&path))?;
        Some((file, position::offset(file, at.position)))
    }

    fn hover(&self, at: &At) -> Option<Hover> {
        match self.in_case(at) {
            Some((file, offset)) => case_keys::hover(file, offset),
            None => self.in_source(at, |cursor| hover::hover(cursor, self.reference)),
        }
    }

    fn complete(&self, at: &At) -> Option<Vec<CompletionItem>> {
        match self.in_case(at) {
            Some((file, offset)) => Some(case_keys::complete(file, offset)),
            None => self.in_source(at, |cursor| Some(completion::complete(cursor))),
        }
    }

    fn signatures(&self, at: &At) -> Option<SignatureHelp> {
        self.in_source(at, signature::signatures)
    }

    fn definition(&self, at: &At) -> Option<Location> {
        let span = self.in_source(at, |cursor| Some(cursor.mention()?.definition))?;
        let in_case =
            || self.workspace.define_in_case(&path_of(&at.text_document.uri), span.text());
        let documents = &self.workspace.documents;
        documents.location(&span).or_else(|| documents.location(&in_case()?))
    }

    fn references(&self, params: ReferenceParams) -> Option<Vec<Location>> {
        self.in_source(&params.text_document_position, |cursor| {
            let mut mentions = cursor.references();
            mentions.retain(|it| params.context.include_declaration || it.word != it.definition);
            Some(
                mentions
                    .iter()
                    .filter_map(|it| self.workspace.documents.location(&it.word))
                    .collect(),
            )
        })
    }

    fn outline(&self, params: DocumentSymbolParams) -> Option<Vec<DocumentSymbol>> {
        let top = At::new(params.text_document, Position::default());
        self.in_source(&top, |cursor| Some(outline::outline(cursor)))
    }

    fn actions(&self, params: CodeActionParams) -> Vec<CodeAction> {
        let uri = &params.text_document.uri;
        self.published.quick_fixes(&path_of(uri), uri, params.range)
    }

    /// Above the first line: the file's case and how it went. A click runs it.
    fn lens(&self, params: CodeLensParams) -> Vec<CodeLens> {
        let path = path_of(&params.text_document.uri);
        let state = self.workspace.outcome(&path).map_or_else(|why| why, |it| &it.headline);
        let lens = |case: &KnownCase| {
            let (title, arguments) =
                (format!("Run {}: {state}", case.name), json!(params.text_document.uri));
            let command = Command::new(title, RUN_CASE.into(), Some(vec![arguments]));
            CodeLens { range: Range::default(), command: Some(command), data: None }
        };
        self.workspace.case_of(&path).map(lens).into_iter().collect()
    }

    fn hints(&self, params: InlayHintParams) -> Option<Vec<InlayHint>> {
        let path = path_of(&params.text_document.uri);
        let file = self.workspace.documents.get(&path)?;
        let mut hints =
            self.workspace.outcome(&path).map(|it| it.hints(&path, file)).unwrap_or_default();
        hints.retain(|it| (params.range.start..=params.range.end).contains(&it.position));
        Some(hints)
    }

    fn execute(&mut self, params: ExecuteCommandParams) -> Answer {
        let files: Vec<PathBuf> =
            parse::<Vec<Uri>>(params.arguments.into())?.iter().map(path_of).collect();
        let Some(file) = files.first().filter(|_| params.command == RUN_CASE) else {
            return Err((
                ErrorCode::InvalidParams,
                format!("expected `{RUN_CASE}` and a file's URI"),
            ));
        };
        self.is_behind = true;
        let started = self.workspace.run(file, files.get(1).cloned());
        started.map(|()| Json::Null).map_err(|why| (ErrorCode::RequestFailed, why.into()))
    }

    /// The case in use comes first, and then the nearest.
    fn cases(&self, params: CasesParams) -> Vec<Json> {
        let (cases, file) = (&self.workspace.cases, params.uri.as_ref().map(path_of));
        let of_file = |file: &Path| match cases.get(file) {
            Some(itself) => vec![itself],
            None => cases.using(file).into_iter().map(|(case, _)| case).collect(),
        };
        let mut listed = file.as_deref().map_or_else(|| cases.all().collect(), of_file);
        let in_use = file.and_then(|file| self.workspace.case_of(&file)).map(|case| &case.path);
        listed.sort_by_key(|case| Some(&case.path) != in_use);
        let describe = |it: &&KnownCase| json!({ "name": it.name, "uri": self.workspace.documents.uri(&it.path) });
        listed.iter().map(describe).collect()
    }
}
