namespace Gprof {
  public class Profiler : GLib.Object {
    /* Vala passes an object to a finish function only if it is a method. */
    [CCode (cname = "gprof_gather_async", finish_name = "gprof_gather_finish")]
    public async bool gather_async (string? exporter, GLib.File file, GLib.Variant? options = null,
                                    GLib.Cancellable? cancellable = null) throws GLib.Error;
    [CCode (cname = "gprof_gather_with_progress_async", finish_name = "gprof_gather_finish")]
    public async bool gather_with_progress_async (string? exporter, GLib.File file, GLib.Variant? options,
                                                  GLib.Cancellable? cancellable,
                                                  owned Gprof.ProgressFunc? progress) throws GLib.Error;
  }

  [CCode (cheader_filename = "gprof.h")]
  [PrintfFormat]
  public static void mark_printf (string? category, string? name, string format, ...);
}
