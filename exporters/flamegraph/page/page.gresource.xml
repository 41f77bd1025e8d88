<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/libgprof/flamegraph">
    <file>page.html</file>
    <file>page.css</file>
    <file>util.js</file>
    <file>model.js</file>
    <file>flame.js</file>
    <file>strip.js</file>
    <file>details.js</file>
    <file>main.js</file>
  </gresource>
</gresources>
