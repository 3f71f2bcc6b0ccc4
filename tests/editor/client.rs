//! A small client. Places are given as text, with `|` for the cursor.

use std::{
    collections::HashMap,
    fs,
    io::{BufRead, BufReader, Read, Write},
    path::PathBuf,
    process::{Child, ChildStdout, Command, Stdio},
    thread,
    time::Duration,
};

use serde_json::{Value as Json, json};
use tempfile::TempDir;

pub struct Editor {
    pub root: PathBuf,
    pub server: Child,
    output: BufReader<ChildStdout>,
    texts: HashMap<String, String>,
    published: HashMap<String, Vec<Json>>,
    _folder: TempDir,
}

impl Editor {
    /// Writes the files, starts a server on their folder, and opens the first.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        let root = folder.path().join("my kernels");
        fs::create_dir(&root).unwrap();
        // Editors keep the spelling of a folder that they reach through a link.
        #[cfg(unix)]
        {
            fs::rename(&root, folder.path().join("real")).unwrap();
            std::os::unix::fs::symlink("real", &root).unwrap();
        }
        let mut command = Command::new(env!("CARGO_BIN_EXE_ipusim"));
        command.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server = command.spawn().unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        let (texts, published) = Default::default();
        let mut editor = Self { root, server, output, texts, published, _folder: folder };
        files.iter().for_each(|(name, text)| editor.write(name, text));
        editor.ask("initialize", json!({ "rootUri": editor.uri(""), "capabilities": {} }));
        editor.tell("initialized", json!({}));
        editor.open(files[0].0);
        editor
    }

    pub fn uri(&self, name: &str) -> String {
        format!("file://{}", self.root.join(name).display()).replace(' ', "%20")
    }

    pub fn write(&mut self, name: &str, text: &str) {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self.texts.insert(name.into(), text.into());
    }

    fn send(&mut self, message: Json) {
        let (text, input) = (message.to_string(), self.server.stdin.as_mut().unwrap());
        write!(input, "Content-Length: {}\r\n\r\n{text}", text.len()).unwrap();
    }

    pub fn tell(&mut self, method: &str, params: Json) {
        self.send(json!({ "jsonrpc": "2.0", "method": method, "params": params }));
    }

    /// The whole response.
    pub fn request(&mut self, method: &str, params: Json) -> Json {
        self.send(json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }));
        loop {
            let mut header = String::new();
            while !header.ends_with("\r\n\r\n") {
                assert_ne!(self.output.read_line(&mut header).unwrap(), 0, "the server ended");
            }
            let mut body = vec![0; header["Content-Length:".len()..].trim().parse().unwrap()];
            self.output.read_exact(&mut body).unwrap();
            let message: Json = serde_json::from_slice(&body).unwrap();
            let Some(uri) = message["params"]["uri"].as_str() else { return message };
            self.published.insert(uri.into(), list(&message["params"]["diagnostics"]));
        }
    }

    pub fn ask(&mut self, method: &str, params: Json) -> Json {
        let response = self.request(method, params);
        assert_eq!(response["error"], Json::Null);
        response["result"].clone()
    }

    pub fn open(&mut self, name: &str) {
        let document = json!({ "uri": self.uri(name), "languageId": "", "version": 0, "text": self.texts[name] });
        self.tell("textDocument/didOpen", json!({ "textDocument": document }));
    }

    /// Edits without saving.
    pub fn replace(&mut self, name: &str, old: &str, new: &str) {
        assert!(self.texts[name].contains(old), "{old}");
        let text = self.texts[name].replacen(old, new, 1);
        let document = json!({ "uri": self.uri(name), "version": 1 });
        self.tell(
            "textDocument/didChange",
            json!({ "textDocument": document, "contentChanges": [{ "text": text }] }),
        );
        self.texts.insert(name.into(), text);
    }

    pub fn save(&mut self, name: &str) {
        self.write(name, &self.texts[name].clone());
        self.tell("textDocument/didSave", json!({ "textDocument": { "uri": self.uri(name) } }));
    }

    pub fn at_position(&mut self, method: &str, name: &str, position: Json) -> Json {
        let params = json!({
            "textDocument": { "uri": self.uri(name) }, "position": position,
            "range": { "start": position, "end": { "line": 9999, "character": 0 } },
            "context": { "includeDeclaration": true, "diagnostics": [] },
        });
        self.ask(&format!("textDocument/{method}"), params)
    }

    pub fn at(&mut self, method: &str, name: &str, place: &str) -> Json {
        let text = &self.texts[name];
        let start = text.find(&place.replace('|', "")).expect(place);
        let lines: Vec<_> = text[..start + place.find('|').unwrap()].split('\n').collect();
        let character = lines[lines.len() - 1].encode_utf16().count();
        self.at_position(method, name, json!({ "line": lines.len() - 1, "character": character }))
    }

    pub fn hover(&mut self, name: &str, place: &str) -> String {
        self.at("hover", name, place)["contents"]["value"].as_str().unwrap_or_default().into()
    }

    pub fn offers(&mut self, name: &str, place: &str) -> Vec<String> {
        let items = list(&self.at("completion", name, place));
        items.iter().map(|item| item["label"].as_str().unwrap().into()).collect()
    }

    /// The title of the file's lens, once its case is not running.
    pub fn lens(&mut self, name: &str) -> String {
        loop {
            match self.at("codeLens", name, "|")[0]["command"]["title"].as_str().unwrap_or_default()
            {
                title if title.ends_with("running") => thread::sleep(Duration::from_millis(10)),
                title => return title.into(),
            }
        }
    }

    pub fn diagnostics(&mut self, name: &str) -> Vec<Json> {
        self.lens(name);
        self.published.get(&self.uri(name)).cloned().unwrap_or_default()
    }

    /// What each of a file's diagnostics marks.
    pub fn marked(&mut self, name: &str) -> Vec<String> {
        self.diagnostics(name).iter().map(|it| self.text_of(name, &it["range"])).collect()
    }

    pub fn text_of(&self, name: &str, range: &Json) -> String {
        let units: Vec<u16> = self.texts[name].encode_utf16().collect();
        let offset = |position: &Json| {
            let lines = units.split_inclusive(|&unit| unit == u16::from(b'\n'));
            let above = lines.take(position["line"].as_u64().unwrap() as usize).flatten().count();
            above + position["character"].as_u64().unwrap() as usize
        };
        String::from_utf16(&units[offset(&range["start"])..offset(&range["end"])]).unwrap()
    }

    /// A location as `FILE:LINE TEXT`.
    pub fn show(&self, location: &Json) -> String {
        let name = location["uri"].as_str().unwrap().strip_prefix(&self.uri("")).unwrap();
        let line = location["range"]["start"]["line"].as_u64().unwrap() + 1;
        format!("{name}:{line} {}", self.text_of(name, &location["range"]))
    }

    pub fn definition(&mut self, name: &str, place: &str) -> String {
        let location = self.at("definition", name, place);
        self.show(&location)
    }

    pub fn references(&mut self, name: &str, place: &str) -> Vec<String> {
        list(&self.at("references", name, place)).iter().map(|it| self.show(it)).collect()
    }

    /// The quick fixes from a place on, as the text and its replacement.
    pub fn fixes(&mut self, name: &str, place: &str) -> Vec<String> {
        let actions = list(&self.at("codeAction", name, place));
        let edits = actions.iter().map(|it| &it["edit"]["changes"][self.uri(name)][0]);
        edits
            .map(|it| {
                format!(
                    "{} > {}",
                    self.text_of(name, &it["range"]),
                    it["newText"].as_str().unwrap()
                )
            })
            .collect()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        self.server.stdin.take();
        self.server.wait().unwrap();
    }
}

pub fn list(json: &Json) -> Vec<Json> {
    json.as_array().cloned().unwrap_or_default()
}

#[track_caller]
pub fn assert_has(text: impl ToString, part: &str) {
    assert!(text.to_string().contains(part), "no `{part}` in {}", text.to_string());
}
