"""A window from which the file named as the argument can be dragged."""

import sys

import gi

gi.require_version("Gdk", "4.0")
gi.require_version("Gtk", "4.0")
from gi.repository import Gdk, Gio, GLib, GObject, Gtk  # noqa: E402

file = GObject.Value(Gio.File, Gio.File.new_for_path(sys.argv[1]))
source = Gtk.DragSource(content=Gdk.ContentProvider.new_for_value(file), actions=Gdk.DragAction.COPY)
source.connect("drag-begin", lambda *_: print("dragging", flush=True))
window = Gtk.Window(title="Drag source", decorated=False, default_width=200, default_height=200,
                    child=Gtk.Label(label="File"))
window.add_controller(source)
window.present()
GLib.MainLoop().run()
