<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
  "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<!-- SPDX-License-Identifier: GPL-3.0-or-later -->
<node>
  <!--
      io.github.spillway.Spillway.Monitor1:

      At /io/github/spillway/Spillway/Monitor, which is also the object manager of the GPUs.
      A source is "local", "ssh:" and a host, or "sysroot:" and a path. An action returns "done",
      "still-running" or "reloaded", or fails with a sentence.
  -->
  <interface name="io.github.spillway.Spillway.Monitor1">
    <!-- Models: The source, server, name and state of each, and whether it can be unloaded. -->
    <property name="Models" type="a(ssssb)" access="read"/>
    <!-- MutedUntil: Unix time. -->
    <property name="MutedUntil" type="x" access="read"/>
    <!-- MostPressed: The GPU that is under most pressure, or "/". -->
    <property name="MostPressed" type="o" access="read"/>

    <!-- End: Ends a process. A compositor is spared unless the user has confirmed it. -->
    <method name="End">
      <arg name="source" type="s" direction="in"/>
      <arg name="pid" type="x" direction="in"/>
      <arg name="start_ticks" type="x" direction="in"/>
      <arg name="force" type="b" direction="in"/>
      <arg name="confirmed" type="b" direction="in"/>
      <arg name="outcome" type="s" direction="out"/>
    </method>
    <!-- Pause: Pauses a process until it is resumed. A compositor is spared as in End. -->
    <method name="Pause">
      <arg name="source" type="s" direction="in"/>
      <arg name="pid" type="x" direction="in"/>
      <arg name="start_ticks" type="x" direction="in"/>
      <arg name="confirmed" type="b" direction="in"/>
      <arg name="outcome" type="s" direction="out"/>
    </method>

    <!-- Resume: Resumes a process, whoever has paused it. -->
    <method name="Resume">
      <arg name="source" type="s" direction="in"/>
      <arg name="pid" type="x" direction="in"/>
      <arg name="start_ticks" type="x" direction="in"/>
      <arg name="outcome" type="s" direction="out"/>
    </method>

    <!-- Unload: Has a server unload a model. -->
    <method name="Unload">
      <arg name="source" type="s" direction="in"/>
      <arg name="server" type="s" direction="in"/>
      <arg name="model" type="s" direction="in"/>
      <arg name="outcome" type="s" direction="out"/>
    </method>
    <!-- Mute: Mutes notifications for an hour, or ends that. -->
    <method name="Mute">
      <arg name="muted" type="b" direction="in"/>
    </method>
  </interface>

  <!--
      io.github.spillway.Spillway.Gpu1:

      Sizes are bytes, and a figure that is unknown is -1. Texts come from processes and drivers,
      and are never markup.
  -->
  <interface name="io.github.spillway.Spillway.Gpu1">
    <property name="Source" type="s" access="read"/>
    <property name="Id" type="s" access="read"/>
    <property name="Index" type="u" access="read"/>
    <property name="Name" type="s" access="read"/>
    <property name="Integrated" type="b" access="read"/>
    <!-- State: "active", "asleep", "stalled" or "lost". -->
    <property name="State" type="s" access="read"/>
    <!-- Level: "ok", "low", "critical" or "unknown". -->
    <property name="Level" type="s" access="read"/>
    <property name="Spilling" type="b" access="read"/>
    <property name="Capacity" type="x" access="read"/>
    <property name="Free" type="x" access="read"/>
    <property name="FreeIsEstimate" type="b" access="read"/>
    <property name="Stale" type="b" access="read"/>
    <property name="Used" type="x" access="read"/>
    <property name="GttUsed" type="x" access="read"/>
    <property name="Spilled" type="x" access="read"/>
    <property name="BusyPercent" type="i" access="read"/>
    <!-- Holders: The label, PID, start ticks and size of the five largest. -->
    <property name="Holders" type="a(sxxx)" access="read"/>

    <!-- Paused: The same of each paused process. -->
    <property name="Paused" type="a(sxxx)" access="read"/>

    <!-- Culprit: Its label, PID, start ticks and growth. The PID is -1 if there is none. -->
    <property name="Culprit" type="(sxxx)" access="read"/>

    <!-- Severity: "none", "low", "critical" or "spill". A climb that will soon fill it is "low". -->
    <property name="Severity" type="s" access="read"/>
    <!-- Title: Its name for people. This and the next are in the user's language. -->
    <property name="Title" type="s" access="read"/>
    <!-- Summary: Its free memory and its condition. -->
    <property name="Summary" type="s" access="read"/>
    <!-- Offer: The remedy's label and kind, which are empty for none, and its target: a server
         and a model, or a PID and start ticks. -->
    <property name="Offer" type="(ssssxx)" access="read"/>
  </interface>
</node>
