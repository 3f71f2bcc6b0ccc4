//! The protocol: start-up, the loop over messages, and what is sent unasked.

mod requests;

use std::{collections::BTreeSet, error::Error, time::Duration};

use crossbeam_channel::{after, never, select, unbounded};
use lsp_server::{Connection, Message, Notification, Request};
use lsp_types::{
    InitializeParams, PublishDiagnosticsParams, Uri,
    notification::{
        DidChangeTextDocument, DidChangeWatchedFiles, DidCloseTextDocument, DidOpenTextDocument,
        DidSaveTextDocument, Exit, Notification as _, PublishDiagnostics,
    },
};
use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::{Reference, diagnostics::Board, documents::path_of, workspace::Workspace};

/// How long typing must pause before the text is assembled.
const PAUSE: Duration = Duration::from_millis(100);
const WATCHED: &str = "**/*.{toml,S,s,h,hpp,inc,o,npy,npz,py}";

type Failure = Box<dyn Error + Send + Sync>;

struct Server {
    connection: Connection,
    reference: Reference,
    /// The `workspace` part of the client's capabilities.
    abilities: Json,
    workspace: Workspace,
    /// Whether something has happened that the client has not heard the results of.
    is_behind: bool,
    published: Board,
    requests_sent: i32,
}

/// Serves one editor on standard input and output, until it leaves.
pub fn serve(reference: Reference) -> Result<(), Failure> {
    let (connection, threads) = Connection::stdio();
    let served = converse(connection, reference);
    // A fault in the input ends the conversation, and is the better account of why.
    if served.as_ref().err().is_none_or(|error| is_disconnection(&**error)) {
        threads.join()?;
    }
    served
}

fn is_disconnection(error: &(dyn Error + 'static)) -> bool {
    error.downcast_ref().is_some_and(lsp_server::ProtocolError::channel_is_disconnected)
}

fn converse(connection: Connection, reference: Reference) -> Result<(), Failure> {
    let (id, greeting) = connection.initialize_start()?;
    let abilities = greeting["capabilities"]["workspace"].clone();
    let greeting: InitializeParams = serde_json::from_value(greeting)?;
    let about = json!({ "name": "ipusim", "version": env!("CARGO_PKG_VERSION") });
    let welcome = json!({ "capabilities": requests::capabilities(), "serverInfo": about });
    connection.initialize_finish(id, welcome)?;

    #[expect(deprecated, reason = "older clients give only this")]
    let root = greeting.root_uri;
    let folders = greeting.workspace_folders.into_iter().flatten().map(|folder| folder.uri);
    let mut roots: Vec<Uri> = folders.collect();
    roots.extend(root.filter(|_| roots.is_empty()));
    let (run_ended, ended_runs) = unbounded();
    let mut server = Server {
        connection,
        reference,
        abilities,
        workspace: Workspace::new(&roots, run_ended),
        is_behind: true,
        published: Board::default(),
        requests_sent: 0,
    };
    if server.abilities["didChangeWatchedFiles"]["dynamicRegistration"] == true {
        let options = json!({ "watchers": [{ "globPattern": WATCHED }] });
        let watch = json!({ "id": "files", "method": DidChangeWatchedFiles::METHOD, "registerOptions": options });
        server.ask("client/registerCapability", json!({ "registrations": [watch] }))?;
    }
    loop {
        let pause = if server.is_behind { after(PAUSE) } else { never() };
        select! {
            recv(server.connection.receiver) -> message => match message {
                Ok(Message::Request(request)) if server.connection.handle_shutdown(&request)? => return Ok(()),
                Ok(Message::Request(request)) => {
                    server.catch_up()?;
                    let response = server.answer(request);
                    server.connection.sender.send(response.into())?;
                }
                Ok(Message::Notification(event)) if event.method != Exit::METHOD => server.note(&event),
                Ok(Message::Response(_)) => {}
                _ => return Ok(()),
            },
            recv(ended_runs) -> _ => server.is_behind = true,
            recv(pause) -> _ => server.catch_up()?,
        }
    }
}

/// The parameters of a notification, if it is an `N` and well formed.
fn event_of<N: lsp_types::notification::Notification>(event: &Notification) -> Option<N::Params> {
    (event.method == N::METHOD).then(|| serde_json::from_value(event.params.clone()).ok())?
}

impl Server {
    fn note(&mut self, event: &Notification) {
        let workspace = &mut self.workspace;
        if let Some(it) = event_of::<DidOpenTextDocument>(event) {
            workspace.open(it.text_document.uri, it.text_document.text);
        } else if let Some(mut it) = event_of::<DidChangeTextDocument>(event)
            && let Some(change) = it.content_changes.pop()
        {
            workspace.edit(it.text_document.uri, change.text);
        } else if let Some(it) = event_of::<DidSaveTextDocument>(event) {
            workspace.changed_on_disk(&path_of(&it.text_document.uri));
        } else if let Some(it) = event_of::<DidCloseTextDocument>(event) {
            workspace.close(&path_of(&it.text_document.uri));
        } else if let Some(it) = event_of::<DidChangeWatchedFiles>(event) {
            it.changes.iter().for_each(|change| workspace.changed_on_disk(&path_of(&change.uri)));
        } else {
            return;
        }
        self.is_behind = true;
    }

    /// Works out what events have outdated, and tells the client what has changed.
    fn catch_up(&mut self) -> Result<(), Failure> {
        if !std::mem::take(&mut self.is_behind) {
            return Ok(());
        }
        self.workspace.settle();
        let old = std::mem::replace(&mut self.published, self.workspace.board()).0;
        let new = &self.published.0;
        let paths: BTreeSet<_> = old.keys().chain(new.keys()).collect();
        for path in paths.into_iter().filter(|&path| old.get(path) != new.get(path)) {
            if let Some(uri) = self.workspace.documents.uri(path) {
                let list = new.get(path).cloned().unwrap_or_default();
                let params = PublishDiagnosticsParams::new(uri, list, None);
                self.connection
                    .sender
                    .send(Notification::new(PublishDiagnostics::METHOD.into(), params).into())?;
            }
        }
        for feature in ["inlayHint", "codeLens"] {
            if self.abilities[feature]["refreshSupport"] == true {
                self.ask(&format!("workspace/{feature}/refresh"), ())?;
            }
        }
        Ok(())
    }

    fn ask(&mut self, method: &str, params: impl Serialize) -> Result<(), Failure> {
        self.requests_sent += 1;
        let request = Request::new(self.requests_sent.into(), method.into(), params);
        Ok(self.connection.sender.send(request.into())?)
    }
}
