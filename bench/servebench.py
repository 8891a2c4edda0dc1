#!/usr/bin/env python
"""Measure "gophernb serve" beside Jupyter Server with ipykernel, through the same websocket client, on loopback.

usage: servebench.py [--reps N] [--kernels N] GOPHERNB
Needs jupyter_server, ipykernel, websocket-client and psutil, all of which come with JupyterLab.
A round trip is execute_request -> both execute_reply and status idle. Outputs are checked, and each cell has different source.
"""
import argparse, contextlib, http.client, itertools, json, os, secrets, socket, statistics, struct, subprocess, sys, tempfile, time, uuid
from concurrent.futures import ThreadPoolExecutor
import psutil, websocket

now = time.perf_counter
V1 = "v1.kernel.websocket.jupyter.org"
PARTS = "header", "parent_header", "metadata", "content"
TOKEN = secrets.token_hex()
AUTH = {"Authorization": "token " + TOKEN}
JUPYTER = [sys.executable, "-m", "jupyter_server", "--ip=127.0.0.1", "--allow-root", "--ServerApp.port_retries=0"]


class Server:
    def __init__(self, stack, command):
        with socket.create_server(("127.0.0.1", 0)) as s:
            self.port = s.getsockname()[1]
        self.folder = folder = stack.enter_context(tempfile.TemporaryDirectory())
        env = dict(os.environ, GOPHERNB_TOKEN=TOKEN, JUPYTER_TOKEN=TOKEN, JUPYTER_RUNTIME_DIR=folder)
        self.process = stack.enter_context(subprocess.Popen(
            [*command, f"--port={self.port}", "--no-browser"], cwd=folder, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))
        stack.callback(self.process.terminate)
        while self.process.poll() is None:
            with contextlib.suppress(OSError):
                self.call("status")
                return
            time.sleep(0.02)
        sys.exit(f"{command[0]} has not started")

    def call(self, path, method="GET", body=None):
        """Returns the answer's status and body."""
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            with contextlib.suppress(BrokenPipeError, ConnectionResetError):  # a body that is too large is refused unread
                connection.request(method, "/api/" + path, body, AUTH)
            answer = connection.getresponse()
            return answer.status, answer.read()


class Client:
    def __init__(self, server, v1):
        kernel = json.loads(server.call("kernels", "POST", b"{}")[1])["id"]
        self.v1, self.session = v1, uuid.uuid4().hex
        self.ws = websocket.create_connection(
            f"ws://127.0.0.1:{server.port}/api/kernels/{kernel}/channels?session_id={self.session}", header=AUTH, timeout=300,
            subprotocols=[V1] if v1 else None, suppress_origin=True, skip_utf8_validation=True, http_no_proxy=["127.0.0.1"])

    def send(self, message):
        if not self.v1:
            return self.ws.send(json.dumps(dict(message, channel="shell")))
        parts = [b"shell", *(json.dumps(message[p]).encode() for p in PARTS)]
        self.ws.send_binary(struct.pack("<7Q", 6, *itertools.accumulate(map(len, parts), initial=56)) + b"".join(parts))

    def receive(self):
        # Jupyter Server leaves Nagle's algorithm on, so a delayed acknowledgement would add 40 ms to each of its cells.
        if hasattr(socket, "TCP_QUICKACK"):
            self.ws.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
        data = self.ws.recv()
        if not self.v1:
            return json.loads(data)
        at = struct.unpack_from("<7Q", data)[2:]
        return {p: json.loads(data[a:b]) for p, a, b in zip(PARTS, at, at[1:])}

    def ask(self, kind, content, alone=False):
        """Returns the contents of the reply and of the other messages. With alone, a message for any other request is an error."""
        header = dict(msg_id=uuid.uuid4().hex, msg_type=kind + "_request", session=self.session, username="", version="5.3")
        self.send(dict(header=header, parent_header={}, metadata={}, content=content))
        reply, others = None, []
        awaited = {"busy", kind + "_reply", "idle"} | ({"execute_input"} if kind == "execute" else set())
        while awaited:
            m = self.receive()
            what = m["content"].get("execution_state", m["header"]["msg_type"])
            if m["parent_header"].get("msg_id") != header["msg_id"]:
                assert not alone, f"misrouted: {m}"
            elif what in ("stream", "display_data", "execute_result", "error"):
                others.append(m["content"])
            else:
                awaited.remove(what)
                reply = m["content"] if what.endswith("_reply") else reply
        return reply, others

    def run(self, code, alone=False):
        """Returns what the cell prints."""
        return "".join(output["text"] for output in self.ask("execute", dict(code=code, silent=False), alone)[1])


def round_trips(ours, theirs, reps):
    for v1 in False, True:
        times, starts, clients = ([], []), [], []
        for server, code in (ours, "fmt.Println({} + 1)"), (theirs, "print({} + 1)"):
            start = now()
            clients.append((Client(server, v1), code))
            clients[-1][0].run(code.format(0))
            starts.append(now() - start)
        for block in range(0, reps, 25):  # by turns, so that both meet the same noise
            for (client, code), spent in zip(clients, times):
                for i in range(block, block + 25):
                    start = now()
                    printed = client.run(code.format(i))
                    spent.append(1000 * (now() - start))
                    assert printed == f"{i + 1}\n", printed
        a, b = map(statistics.median, times)
        print(f"{'v1' if v1 else 'legacy':6} round trip: gophernb {a:.2f} ms, Jupyter Server with ipykernel {b:.2f} ms, ratio {a / b:.2f} (target 0.5 at most)")
        print(f"{'':6} new kernel to first result: {starts[0]:.2f} s and {starts[1]:.2f} s", flush=True)


def crowd(server, kernels, cells=10, lines=20):
    def student(k):
        client = Client(server, k % 2 == 0)
        client.run(f"me := {k}", alone=True)
        return client

    def work(k, client):
        for c in range(cells):
            printed = client.run(f"for i := range {lines} {{ fmt.Println(me, {c}, i) }}", alone=True)
            assert printed == "".join(f"{k} {c} {i}\n" for i in range(lines)), printed

    with ThreadPoolExecutor(kernels) as pool:
        start = now()
        clients = list(pool.map(student, range(kernels)))
        ready = now()
        list(pool.map(work, range(kernels), clients))
    print(f"{kernels} kernels: started in {ready - start:.1f} s, {cells} cells each in {now() - ready:.1f} s, no message lost or misrouted")
    front = psutil.Process(server.process.pid)
    share, workers = front.memory_info().rss / kernels, [p.memory_full_info() for p in front.children(recursive=True)]
    assert len(workers) == kernels, len(workers)
    print(f"memory of a kernel, with its share of the server: at most {(max(w.rss for w in workers) + share) / 1e6:.0f} MB resident (target under 80), "
          f"of which {(statistics.mean(w.uss for w in workers) + share) / 1e6:.0f} MB on average are not shared")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--reps", type=int, default=300, help="round trips for each server and protocol, or 0")
    parser.add_argument("--kernels", type=int, default=100, help="kernels at once, or 0")
    parser.add_argument("gophernb", type=os.path.abspath)
    args = parser.parse_args()
    if args.reps:
        with contextlib.ExitStack() as stack:
            round_trips(Server(stack, [args.gophernb, "serve"]), Server(stack, JUPYTER), args.reps)
    if args.kernels:
        with contextlib.ExitStack() as stack:
            crowd(Server(stack, [args.gophernb, "serve", f"--max-kernels={args.kernels}"]), args.kernels)


if __name__ == "__main__":
    main()
