<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
  "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<node name="/org/libgprof/Profiler1">
  <!--
    org.libgprof.Profiler1:
    @short_description: Controls and captures the profiler inside a process

    It is on the session bus as org.libgprof.Profiler1.pPID, and under the application's own id. Only the
    process's own user may call it. A time is text such as "10s" or whole microseconds, and a size is text
    such as "16M" or bytes. Later releases may add keys to any dictionary.
  -->
  <interface name="org.libgprof.Profiler1">
    <!--
      Start:
      @options: "interval" and "stall" (times), "buffer-size" and "heap-interval" (sizes), "tick" (auto,
        perf or timer), "mode" (full or stalls), "probes" (as GPROF_PROBES) and "heap" (a boolean)

      Begins a fresh recording. It changes nothing while one is running.
    -->
    <method name="Start">
      <arg name="options" type="a{sv}" direction="in"/>
    </method>

    <!--
      Stop:

      Ends the recording, which can still be captured.
    -->
    <method name="Stop"/>
    <method name="Pause"/>
    <method name="Resume"/>

    <!--
      Capture:
      @exporter: a name from ListExporters
      @options: "last" and "duration" (times), "compress" and "debuginfod" (booleans), and the exporter's
      @path: a new file with mode 0600, in libgprof/ under the user's cache folder

      Writes what has been recorded. The capture is cancelled if the caller leaves the bus.
    -->
    <method name="Capture">
      <arg name="exporter" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="path" type="s" direction="out"/>
    </method>

    <!--
      CaptureToFd:
      @exporter: a name from ListExporters
      @fd: a file, or a pipe or socket that the caller reads while it waits for the reply
      @options: as for Capture
      @summary: "duration" (t, microseconds), "threads" (u), "samples" (t), "markers" (t), "tick-source" (s),
        "losses" (a(stts): cause, count, bytes, description) and "warnings" (as)

      Like Capture, but writes to the caller's descriptor, and so works across sandboxes.
    -->
    <method name="CaptureToFd">
      <annotation name="org.gtk.GDBus.C.UnixFD" value="true"/>
      <arg name="exporter" type="s" direction="in"/>
      <arg name="fd" type="h" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="summary" type="a{sv}" direction="out"/>
    </method>

    <!--
      ListExporters:
      @exporters: the name, title and file suffix of each one that can be loaded
    -->
    <method name="ListExporters">
      <arg name="exporters" type="a(sss)" direction="out"/>
    </method>

    <!--
      GetMemoryReport:
      @report: the path, bytes and description of each part of the profiler's own memory; a path that ends in
        "/reserved" is address space, and the others add up to the total
    -->
    <method name="GetMemoryReport">
      <arg name="report" type="a(sts)" direction="out"/>
    </method>

    <!--
      GetStatus:
      @status: "state", "program", "application-id" and "stall-dir" (s, empty when unset), "pid" (u, as the
        process sees it), "pid-namespace" (s, the target of its /proc/self/ns/pid, or empty; since 1.1),
        "instance" (s, which differs between processes), "interval" and "stall" (t,
        microseconds), "buffer-size" and "memory" (t, bytes), "captures" (u, waiting or running), and
        "tick-source" (once started), "losses" and "warnings" as in CaptureToFd's summary
    -->
    <method name="GetStatus">
      <arg name="status" type="a{sv}" direction="out"/>
    </method>

    <!--
      State:

      "dormant", "recording", "paused" or "stopped".
    -->
    <property name="State" type="s" access="read"/>

    <!--
      CaptureProgress:
      @caller: the unique name of whoever asked for the capture
      @stage: "record", "decode", "symbolicate", "download" or "export"
      @fraction: how much of that stage is done, from 0 to 1
    -->
    <signal name="CaptureProgress">
      <arg name="caller" type="s"/>
      <arg name="stage" type="s"/>
      <arg name="fraction" type="d"/>
    </signal>

    <!--
      Captured:
      @path: the new file
      @reason: "request" for Capture, "stall", or "action" for app.gprof-record
    -->
    <signal name="Captured">
      <arg name="path" type="s"/>
      <arg name="reason" type="s"/>
    </signal>
  </interface>
</node>
