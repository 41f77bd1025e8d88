// Computes in a main loop's callbacks until the code is compiled, collects garbage and runs a child.

const { Gio, GLib } = imports.gi;

const loop = new GLib.MainLoop(null, false);
let rounds = 0, sum = 0;

function finish() {
  const child = Gio.Subprocess.new(["echo", "child"], Gio.SubprocessFlags.STDOUT_PIPE);
  child.communicate_utf8_async(null, null, (_, result) => {
    print(sum, child.communicate_utf8_finish(result)[1]);
    loop.quit();
  });
}

GLib.timeout_add(GLib.PRIORITY_DEFAULT, 2, () => {
  for (let i = 0; i < 20000; i++)
    sum = (sum * 31 + JSON.stringify([i]).length) % 1000003;
  imports.system.gc();
  if (++rounds === 10)
    finish();
  return rounds < 10;
});
loop.run();
