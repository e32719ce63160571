"""Uses each function of the harness, and checks what the page saw. SITE and CROSS are set by the test."""


def raises(kind, text, work):
    try:
        work()
    except kind as error:
        assert text in str(error), error
    else:
        raise AssertionError(f"no {kind.__name__} with {text!r}")


def same(got, want):
    assert got == want, f"got {got!r}, want {want!r}"


# Navigation.
ensure_daemon()
same((daemon_alive(), daemon_alive("nobody"), daemon_browser_kind(), os.path.exists(SOCK)), (True, False, "cdp", True))
first = current_tab()["targetId"]
same(new_tab(SITE + "/stalled"), first)
same((wait_for_load(0.3), wait_for_network_idle(0.3, 50), wait_for_element("img")), (False, False, True))
assert "ERR_" in goto_url(SITE + "/drop")["errorText"]
raises(RuntimeError, "not a URL", lambda: goto_url("no url"))
goto_url(SITE)  # The error page's load may still be on its way.
wait_for_load()
drain_events()
same(set(goto_url(SITE)), {"frameId", "loaderId"})
same((wait_for_load(), wait_for_network_idle(idle_ms=50)), (True, True))
loads = [e for e in drain_events() if e["method"] == "Page.loadEventFired"]
same([e["session_id"] for e in loads], [switch_tab(first)])
same(set(page_info()), {"url", "title", "w", "h", "sx", "sy", "pw", "ph"})
same((wait_for_element("#unseen"), wait_for_element("#unseen", 0, visible=True), wait_for_element("#none", 0)), (True, False, False))

# JavaScript.
same([js("await Promise.resolve(1)"), js("return 2 // two"), js("let a = 3; a"), js("let a = 4; a"), js("Promise.resolve({a: [5]})")], [1, 2, 3, 4, {"a": [5]}])
same([js("undefined"), js("null"), js("2n ** 70n"), js("-Infinity"), math.isnan(js("NaN")), str(js("-0"))], [None, None, 2**70, -math.inf, True, "-0.0"])
same((len(js("Array(5000).fill('x')")), len(js("'x'.repeat(2e6)"))), (5000, 2_000_000))
same(js("({error: 'only data'})"), {"error": "only data"})
raises(RuntimeError, "JavaScript evaluation failed", lambda: js("Promise.reject(new Error('no'))"))
same(js("await location.host", target_id=iframe_target("/frame")), urlparse(CROSS).netloc)
same(iframe_target("/nowhere"), None)

# Raw CDP cannot stop the recording.
same(cdp("Runtime.disable"), {})
raises(RuntimeError, "{'code': -32601, 'message': \"'NotA.domain' wasn't found\"}", lambda: cdp("NotA.domain"))
raises(TimeoutError, "", lambda: cdp("Runtime.evaluate", expression="new Promise(() => {})", awaitPromise=True, _response_timeout=0.05))
js("for (let i = 0; i < 600; i++) console.log('line', i)")
events = drain_events()
same((len(events), drain_events()), (500, []))
same(tool("chrome_console", limit=1)["entries"][0]["text"], "line 599")
raises(ToolError, "invalid_argument", lambda: tool("chrome_click", nonsense=1))

# Keys and fields.
fill_input("#text", "ab!cd$%&. 你好")
same(js("text.value"), "ab!cd$%&. 你好")
fill_input("#text", "x")
fill_input("#text", "y", clear_first=False)
for key, modifiers in [("ArrowLeft", 0), ("+", 0), (" ", 0), ("a", 8)]:
    press_key(key, modifiers)
type_text("é\U0001f434")
same(js("text.value"), "x+ Aé\U0001f434y")
fill_input("#notes", "one\ntwo")
same(js("notes.value"), "one\ntwo")
raises(RuntimeError, "not_found", lambda: fill_input("#none", "x"))
dispatch_key("#text")
dispatch_key("#none")
same(js("lastKey"), ["Enter", 13, False])
same(fill_field("nickname", 7), {"field": "nickname", "selector": None, "value": "7"})
for name, value in [("terms", True), ("plan", "Team"), ("size", "l"), ("In the frame", "deep")]:
    fill_field(name, value)
raises(RuntimeError, 'offers "s"', lambda: fill_field("size", "yes"))
same(js("[document.querySelector('[placeholder]').value, terms.checked, plan.value, large.checked]"), ["7", True, "team", True])
same(js("inner.value", iframe_target("/frame")), "deep")
raises(RuntimeError, "form_fields()", lambda: fill_field("absent", "x"))
Path("up.txt").write_text("uploaded")
upload_file("#file", Path("up.txt"))
same(js("file.files[0].text()"), "uploaded")
raises(RuntimeError, "no file", lambda: upload_file("#file", ["missing.txt"]))

# The mouse, and a recording of it.
same(recording_dir(), None)
folder = start_recording("clicks")
same([c["name"] for c in ax_list() if c["role"] == "button" and c["name"].startswith("Save")], ["Save draft", "Save far below"])
same(len(ax_list(2)), 2)
near = next(c for c in ax_list() if c["name"] == "Save draft")
click_at_xy(near["cx"], near["cy"], clicks=2)
same(ax_click("BUTTON", "save", 1)["name"], "Save far below")
same(js("clicked"), ["Save draft", "Save draft", "Save far below"])
raises(RuntimeError, "index 2", lambda: ax_click("button", "save", 2))
before = page_info()["sy"]
scroll(600, 300)
same(page_info()["sy"], before - 300)
same((stop_recording(), stop_recording()), (folder, None))
lines = [json.loads(line) for line in Path(folder, "events.jsonl").read_text().splitlines()]
same([(line["function"], line["outcome"]) for line in lines], [("click", "ok"), ("ax_click", "ok"), ("ax_click", "not_found"), ("input", "ok")])
same(Path(folder, lines[0]["frame"]).read_bytes()[:2], b"\xff\xd8")


def size(path):
    header = Path(path).read_bytes()
    return int.from_bytes(header[16:20], "big"), int.from_bytes(header[20:24], "big")


same(size(capture_screenshot())[1], page_info()["h"])
same(size(capture_screenshot("full.png", full=True))[1], page_info()["ph"])
assert 290 < max(size(capture_screenshot("small.png", max_dim=300))) <= 300

# A dialog answers at once.
ax_click(text="Ask")
same((page_info()["dialog"]["message"], page_brief()["dialog"]["type"]), ("Sure?", "confirm"))
cdp("Page.handleJavaScriptDialog", accept=True)
same(js("answer"), True)

# Tabs.
second = new_tab(SITE + "/frame")
assert second != first and {first, second} <= {tab["target_id"] for tab in list_tabs(include_chrome=False)}
close_tab()
same(page_info()["url"], "about:blank")
same(ensure_real_tab()["targetId"], first)
same(activate_tab(current_tab()), first)
raises(TimeoutError, "waited", lambda: wait_url_change(timeout=0.1))
js("setTimeout(() => location.hash = 'next', 50)")
same(wait_url_change(SITE + "/"), SITE + "/#next")
restart_daemon()
same(current_tab()["targetId"], first)

same((http_get(SITE + "/gbk"), "<title>" in http_get(SITE)), ("你", True))
raises(urllib.error.HTTPError, "404", lambda: http_get(SITE + "/none"))
print("all used")
