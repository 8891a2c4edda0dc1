"""Uses the page in Firefox or WebKit through WebDriver: browsers.py BROWSER ADDRESS FOLDER EXPORTED_PAGE."""
import base64, json, os, socket, subprocess, sys, time, urllib.error, urllib.request

browser, address, folder, exported = sys.argv[1:]
origin, token = address.split("?")
SHIFT, CTRL, ENTER, TAB, ESCAPE, END = "\ue008", "\ue009", "\ue006", "\ue004", "\ue00c", "\ue010"

with socket.create_server(("127.0.0.1", 0)) as probe:
    port = probe.getsockname()[1]
offline = {"network.dns.disabled": True, "network.proxy.type": 0, "network.trr.mode": 5, "network.captive-portal-service.enabled": False,
           "network.connectivity-service.enabled": False, "app.normandy.enabled": False, "dom.push.connection.enabled": False}
command, capabilities = {
    "firefox": (["geckodriver", "--port", str(port), "--websocket-port", "0"], {"moz:firefoxOptions": {"args": ["-headless"], "prefs": offline}}),
    "webkit": (["WebKitWebDriver", f"--port={port}"], {}),
}[browser]
session = ""


def call(path, body=None, method=None):
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(f"http://127.0.0.1:{port}/session{session}{path}", data, {"Content-Type": "application/json"}, method=method)
    try:
        return json.load(urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=120))["value"]
    except urllib.error.HTTPError as error:
        raise OSError(error.read().decode()) from None


def js(expression):
    return call("/execute/sync", {"script": f"const $ = (s) => document.querySelector(s); return {expression}", "args": []})


def screenshot(name):
    if where := os.environ.get("GOPHERNB_SCREENSHOTS"):
        with open(f"{where}/{browser}-{name}.png", "wb") as file:
            file.write(base64.b64decode(call("/screenshot")))


def wait(what, condition=None):
    problem = None
    for _ in range(150):
        try:
            if value := condition() if condition else js(what):
                return value
        except OSError as error:  # The driver is starting, or the page is changing.
            problem = error
        time.sleep(0.2)
    screenshot("failed")
    sys.exit(f"waited in vain for {what}: {problem}")


def see(selector, text):
    wait(f"[...document.querySelectorAll({json.dumps(selector)})].some((e) => e.textContent.includes({json.dumps(text)}))")


def keys(text, modifier=""):
    steps = [{"type": kind, "value": key} for key in text.replace("\n", ENTER) for kind in ("keyDown", "keyUp")]
    if modifier:
        steps = [{"type": "keyDown", "value": modifier}, *steps, {"type": "keyUp", "value": modifier}]
    call("/actions", {"actions": [{"type": "key", "id": "keys", "actions": steps}]})


def point(x, y, click=False):
    steps = [{"type": "pointerMove", "x": int(x), "y": int(y)}] + [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp") if click]
    call("/actions", {"actions": [{"type": "pointer", "id": "mouse", "actions": steps}]})


def run(code):
    js(f'document.execCommand("insertText", false, {json.dumps(code)})')
    keys(ENTER, SHIFT)


def open_notebook(name, text=None):
    if text is not None:
        with open(f"{folder}/{name}", "w") as file:
            file.write(text)
    call("/url", {"url": f"{origin}notebooks/{name}?{token}"})
    see("#kernel", "Ready")


def saved(name):
    see("#saved", "Saved")
    with open(f"{folder}/{name}") as file:
        return file.read()


def hover(selector, name):
    """Moves the mouse over the last live figure, or the frame that holds it, until that shows a tooltip."""
    last = f"[...document.querySelectorAll({json.dumps(selector)})].at(-1)"
    element = wait(last)
    js(f'{last}.scrollIntoView({{ block: "center" }})')
    left, top, width, height = js(f"((r) => [r.left, r.top, Math.min(r.width, 600), r.height])({last}.getBoundingClientRect())")
    places = iter((left + width * (0.25 + 0.7 * (i * 0.618 % 1)), top + height * (0.2 + 0.4 * (i * 0.414 % 1))) for i in range(150))

    def has_tip():
        point(*next(places))
        if "iframe" in selector:
            call("/frame", {"id": element})
        found = js('[...document.querySelectorAll(".tip")].some((tip) => tip.checkVisibility({ visibilityProperty: true }))')
        call("/frame", {"id": None})
        return found

    wait(f"a tooltip of the {name}", has_tip)
    screenshot(name)


def walk():
    call("/window/rect", {"width": 1200, "height": 950})
    open_notebook("ring-election.ipynb")
    wait('$(".text h1") && $(".live iframe")')
    screenshot("lesson")

    open_notebook("a.gnb", "")
    wait('$(".editor :focus")')
    keys("func square(n int) int {\nreturn n * n\n}")
    keys(ENTER, SHIFT)
    keys("fmt.Println(squ" + TAB)
    see(".editor", "Println(square)")
    keys("(12))  ")
    keys("z", CTRL)
    keys("a", CTRL)
    run("fmt.Println(square(12))")
    see(".stdout", "144")
    keys("strings.")
    see(".cm-tooltip", "Builder")
    screenshot("editing")
    keys(ESCAPE)
    keys("a", CTRL)
    run('for fmt.Println("looping"); ; {}')
    see(".stdout", "looping")
    keys(ESCAPE + "ii")
    see(".error", "interrupt")
    keys(ENTER)
    run("plot.Line([]int{1, 2, 3}, []int{1, 4, square(3)})")
    hover(".live iframe", "chart")
    point(*js('((r) => [r.left + 200, r.top + 15])($(".cell.active .editor").getBoundingClientRect())'), click=True)  # A driver that enters a frame may move the focus.
    run("sim.Ring(3, 1, 4, 2, 5).Run(election.LCR)")
    wait('document.querySelectorAll(".live iframe").length === 2')
    hover(".live iframe", "timeline")
    assert "func square(n int) int {\n\treturn n * n\n}\n" in saved("a.gnb")

    open_notebook("b.gnb", "")
    wait('$(".editor :focus")')
    keys("const (\na = 1\n)" + ESCAPE + "qcv")
    wait('document.querySelectorAll(".cell").length === 2')
    assert saved("b.gnb").count("const (\n\ta = 1\n)\n") == 2

    lines = [f"x{i}" + " wraps" * (30 if i % 7 == 6 else 0) for i in range(2000)]
    open_notebook("long.gnb", "\n".join(lines) + "\n")
    js("scrollTo(0, 30000)")
    wait('$(".cm-gap")?.getBoundingClientRect().top < -10000')
    number, y = js('((e) => [Number(e.textContent), e.getBoundingClientRect().bottom - 8])('
                   '[...document.querySelectorAll(".cm-gutterElement")].find((e) => e.getBoundingClientRect().top > 400))')
    point(1000, y, click=True)
    keys("a\nb")
    lines[number - 1] += "a\nb"
    screenshot("long")
    assert saved("long.gnb") == "\n".join(lines) + "\n"

    open_notebook("many.gnb", "".join(f"// %%\n{i} + 1\n\n" for i in range(1000)))
    keys(END)
    keys(ENTER, CTRL)
    see(".result", "1000")
    wait('$(".result").getBoundingClientRect().bottom < innerHeight && $(".result").getBoundingClientRect().top > 0')
    screenshot("many")

    call("/url", {"url": f"file://{exported}"})
    screenshot("exported")
    hover(".gophernb-figure[data-live]", "exported-figure")


driver = subprocess.Popen(command, stdout=subprocess.DEVNULL)
try:
    wait("the driver", lambda: socket.create_connection(("127.0.0.1", port)).close() is None)
    started = call("", {"capabilities": {"alwaysMatch": capabilities}})
    session = "/" + started["sessionId"]
    try:
        walk()
    finally:
        call("", method="DELETE")
    print("all is well in", browser, started["capabilities"]["browserVersion"])
finally:
    driver.terminate()
