<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/libgprof/flamegraph">
    <file>page.html</file>
    <file>page.css</file>
    <file>util.js</file>
    <file>profile.js</file>
    <file>selection.js</file>
    <file>tree.js</file>
    <file>boxes.js</file>
    <file>threads.js</file>
    <file>view.js</file>
    <file>colours.js</file>
    <file>flame.js</file>
    <file>answer.js</file>
    <file>tracks.js</file>
    <file>strip.js</file>
    <file>table.js</file>
    <file>function.js</file>
    <file>search.js</file>
    <file>details.js</file>
    <file>main.js</file>
    <file>measure.js</file>
    <file>memory.js</file>
  </gresource>
</gresources>
