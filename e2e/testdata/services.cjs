// Uses a server as VS Code does, through @jupyterlab/services: node services.cjs URL TOKEN
const assert = require("node:assert/strict");
const { ContentsManager, KernelManager, KernelSpecAPI, ServerConnection, SessionManager } = require("@jupyterlab/services");

async function run(kernel, code) {
  let shown = "";
  const future = kernel.requestExecute({ code, allow_stdin: true });
  future.onIOPub = ({ content }) => shown += content.text ?? content.data?.["text/plain"] ?? content.evalue ?? "";
  future.onStdin = ({ header }) => kernel.sendInputReply({ status: "ok", value: "Zoë" }, header);
  await future.done;
  return shown;
}

async function main([baseUrl, token]) {
  const serverSettings = ServerConnection.makeSettings({ baseUrl, token, appendToken: true, WebSocket: require("ws") });
  assert.equal((await KernelSpecAPI.getSpecs(serverSettings)).kernelspecs.gophernb.language, "go");

  const contents = new ContentsManager({ serverSettings });
  const { path } = await contents.rename((await contents.newUntitled({ type: "notebook" })).path, "from node.ipynb");
  const { content } = await contents.get(path);
  content.cells.push({ cell_type: "markdown", metadata: {}, source: "one\ntwo" });
  await contents.save(path, { type: "notebook", format: "json", content });
  assert.equal((await contents.get(path)).content.cells[0].source, "one\ntwo");

  const sessions = new SessionManager({ serverSettings, kernelManager: new KernelManager({ serverSettings }) });
  const session = await sessions.startNew({ path, name: path, type: "notebook", kernel: { name: "gophernb" } });
  const { kernel } = session;
  assert.equal((await kernel.info).language_info.name, "go");
  assert.equal(kernel._ws.protocol, "v1.kernel.websocket.jupyter.org");
  assert.equal(await run(kernel, "x := 6 * 7\nx"), "42");
  assert.equal(await run(kernel, 'var name string\nfmt.Scan(&name)\nfmt.Print("Hi, ", name)'), "Hi, Zoë");
  assert.deepEqual((await kernel.requestComplete({ code: "strings.ToUpperS", cursor_pos: 16 })).content.matches, ["ToUpperSpecial"]);

  const spinning = kernel.requestExecute({ code: 'fmt.Println("spinning")\nfor {}' });
  spinning.onIOPub = ({ header }) => void (header.msg_type === "stream" && kernel.interrupt());
  assert.equal((await spinning.done).content.ename, "Interrupted");
  await kernel.reconnect();
  assert.equal(await run(kernel, "x"), "42");
  await kernel.restart();
  assert.match(await run(kernel, "x"), /undefined: x/);
  await session.shutdown();
  await sessions.refreshRunning();
  assert.deepEqual([...sessions.running()], []);
  console.log("all is well");
  process.exit();
}

main(process.argv.slice(2));
