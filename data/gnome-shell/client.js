// SPDX-License-Identifier: GPL-3.0-or-later

// A copy of what Spillway says on the session bus, and the calls back to it.

import Gio from 'gi://Gio';
import GLib from 'gi://GLib';
import Shell from 'gi://Shell';

import {EventEmitter} from 'resource:///org/gnome/shell/misc/signals.js';

export const APP_ID = 'io.github.spillway.Spillway';

const APP_PATH = '/io/github/spillway/Spillway';
const NAME = `${APP_ID}.Monitor`;
const PATH = `${APP_PATH}/Monitor`;
const MONITOR = `${APP_ID}.Monitor1`;
const GPU = `${APP_ID}.Gpu1`;

// An unload can take 30 s.
const TIMEOUT_MS = 60000;

// Emits 'changed', and 'failed' with a sentence. Properties have their D-Bus names.
export class Client extends EventEmitter {
    constructor() {
        super();

        this.monitor = null; // null while Spillway is not running
        this.gpus = new Map(); // by object path

        this._cancellable = new Gio.Cancellable();
        this._owner = null;
        this._signalId = 0;
        this._watchId = Gio.DBus.session.watch_name(NAME, Gio.BusNameWatcherFlags.NONE,
            (connection, name, owner) => this._follow(owner), () => this._forget());
    }

    destroy() {
        this.disconnectAll();
        this._cancellable.cancel();
        Gio.DBus.session.unwatch_name(this._watchId);
        this._forget();
    }

    // Calls a method of the monitor's.
    async act(method, signature, ...values) {
        const reply = await this._call(NAME, PATH, MONITOR, method, new GLib.Variant(signature, values));
        return reply?.[0];
    }

    // Activates an action of the app's, and starts the app if need be. The token lets it take the focus.
    activate(action, ...parameters) {
        const info = Shell.AppSystem.get_default().lookup_app(`${APP_ID}.desktop`)?.get_app_info();
        const token = info && global.create_app_launch_context(0, -1).get_startup_notify_id(info, []);
        const platform = token ? {
            'activation-token': new GLib.Variant('s', token),
            'desktop-startup-id': new GLib.Variant('s', token),
        } : {};

        this._call(APP_ID, APP_PATH, 'org.freedesktop.Application', 'ActivateAction',
            new GLib.Variant('(sava{sv})', [action, parameters, platform]));
    }

    // Gives null after a failure.
    async _call(name, path, iface, method, parameters) {
        try {
            const reply = await Gio.DBus.session.call(name, path, iface, method, parameters, null,
                Gio.DBusCallFlags.NONE, TIMEOUT_MS, this._cancellable);
            return reply.recursiveUnpack();
        } catch (error) {
            if (iface === MONITOR || name === APP_ID) {
                Gio.DBusError.strip_remote_error(error);
                this.emit('failed', error.message);
            }
            return null;
        }
    }

    // Replies and signals come in order, so each reply replaces what signals have told before it.
    async _follow(owner) {
        this._forget();
        this._owner = owner;
        this._signalId = Gio.DBus.session.signal_subscribe(owner, null, null, null, null,
            Gio.DBusSignalFlags.NONE,
            (connection, sender, path, iface, signal, values) => this._hear(path, signal, values));

        const objects = await this._call(owner, PATH, 'org.freedesktop.DBus.ObjectManager',
            'GetManagedObjects', null);
        if (objects && this._owner === owner)
            Object.entries(objects[0]).forEach(([path, interfaces]) => this._add(path, interfaces));

        const properties = await this._call(owner, PATH, 'org.freedesktop.DBus.Properties', 'GetAll',
            new GLib.Variant('(s)', [MONITOR]));
        if (properties && this._owner === owner) {
            [this.monitor] = properties;
            this.emit('changed');
        }
    }

    _add(path, interfaces) {
        if (GPU in interfaces)
            this.gpus.set(path, interfaces[GPU]);
    }

    _hear(path, signal, values) {
        if (!path.startsWith(PATH))
            return;

        const [first, second] = values.recursiveUnpack();
        if (signal === 'InterfacesAdded')
            this._add(first, second);
        else if (signal === 'InterfacesRemoved')
            this.gpus.delete(first);
        else if (signal === 'PropertiesChanged')
            Object.assign((path === PATH ? this.monitor : this.gpus.get(path)) ?? {}, second);

        this.emit('changed');
    }

    _forget() {
        if (this._signalId)
            Gio.DBus.session.signal_unsubscribe(this._signalId);

        this._signalId = 0;
        this._owner = null;
        this.monitor = null;
        this.gpus.clear();
        this.emit('changed');
    }
}
