/* Records itself with a few markers, and saves the profile to the file that is its argument. */

int status = 0;

async void record (File file) throws Error {
  var profiler = Gprof.Profiler.get_default ();
  profiler.interval = 2000;
  profiler.start ();

  var interval = Gprof.interval_begin ("example", "count");
  int64 total = 0;
  for (int i = 0; i < 1000; i++)
    total += i;
  Gprof.interval_end (interval);

  Gprof.mark ("example", "counted");
  Gprof.counter_set ("Total", NUMBER, total);
  var payload = Gprof.payload_declare ("Sum", "language:string, total:integer");
  Gprof.mark_variant (DEFAULT, "example", "sum", payload, new Variant ("(sx)", "Vala", total));

  yield profiler.gather_async (null, file);
}

int main (string[] args) {
  var app = new Application ("org.libgprof.Markers", FLAGS_NONE);
  var file = File.new_for_commandline_arg (args[1]);

  app.activate.connect (() => {
    app.hold ();
    record.begin (file, (source, result) => {
      try {
        record.end (result);
      } catch (Error error) {
        printerr ("%s\n", error.message);
        status = 1;
      }
      app.release ();
    });
  });
  Gprof.attach (app);
  app.run ();
  return status;
}
