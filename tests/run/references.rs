//! Expected values from a Python function.

use crate::sandbox::{DOUBLE, Sandbox};

fn sandbox(model: &str, keys: &str) -> Sandbox {
    let case = format!(
        "entry = 'double'\nsources = ['k.S']\nregisters = {{ m0 = '&x', m1 = '&y' }}
params = {{ rows = 2, times = 'rows' }}
buffers.x = {{ dtype = 'f16', shape = ['rows', 2], random = 'normal' }}
buffers.y = {{ dtype = 'f16', len = 4 }}
expect.y = {{ reference = 'model.py:model'{keys} }}"
    );
    Sandbox::new(DOUBLE, &case).with("model.py", model)
}

#[test]
#[ignore = "needs Python with numpy"]
fn a_reference_gets_what_it_names() {
    let model = "import helper\ndef model(times, x, unused=0):
    print('noise')\n    assert x.shape == (2, 2) and x.dtype == 'f2'\n    return helper.wide(x) * times";
    let helper = "def wide(x): return x.astype('f8')";
    sandbox(model, "").with("helper.py", helper).run("--json").exits(0).says("noise").json();
    sandbox("def model(x): return x * 3", "").run("").exits(1).prints("4 of 4 f16 elements differ");
    sandbox("def model(x): return x[0] * 2", ", len = 2").run("").exits(0);
}

#[test]
#[ignore = "needs Python with numpy"]
fn a_suite_loads_a_model_once() {
    let sandbox = sandbox("print('loading')\ndef model(x): return x * 2", "");
    let case = std::fs::read(sandbox.path("case.toml")).unwrap();
    let ran = sandbox.with("other.toml", case).ipusim("test .").exits(0).prints("2 passed");
    assert_eq!(ran.stderr.matches("loading").count(), 1);
}

#[test]
#[ignore = "needs Python with numpy"]
fn each_failure_of_a_reference_is_named_and_located() {
    for (model, message) in [
        ("def model(x):\n    return 1 // 0", "model.py:2: ZeroDivisionError"),
        ("def model(x) return", "SyntaxError"),
        ("def other(x): pass", "has no function `model`"),
        ("def model(z): pass", "takes `z`, which is no parameter or buffer"),
        ("def model(x): pass", "returned None"),
        ("def model(x): return x[0]", "returned the shape [2], but `y` has [4]"),
        ("import no_such_module", "install it for"),
        ("import os\ndef model(): os._exit(3)", "Python ended before `model` returned"),
    ] {
        sandbox(model, "").run("").refuses(message).says("case.toml:7");
    }
    let endless = sandbox("import time\ndef model(): time.sleep(1000)", "");
    let output =
        endless.command("run case.toml").env("IPUSIM_REFERENCE_SECONDS", "0.2").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("did not return within 0.2 seconds"));
}

#[test]
fn a_missing_python_or_file_is_named() {
    let sandbox = sandbox("", "");
    let output =
        sandbox.command("run case.toml").env("IPUSIM_PYTHON", "./absent").output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("a reference needs Python"));
    std::fs::remove_file(sandbox.path("model.py")).unwrap();
    sandbox.run("").refuses("cannot read `model.py`");
}
