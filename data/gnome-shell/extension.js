// SPDX-License-Identifier: GPL-3.0-or-later

import Gio from 'gi://Gio';

import {Extension} from 'resource:///org/gnome/shell/extensions/extension.js';
import * as Main from 'resource:///org/gnome/shell/ui/main.js';

import {APP_ID, Client} from './client.js';
import {Indicator} from './indicator.js';

export default class SpillwayExtension extends Extension {
    enable() {
        this._client = new Client();
        this._indicator = new Indicator(this._client);
        Main.panel.addToStatusArea(this.uuid, this._indicator);

        // While this name has an owner, the app hides its tray icon.
        this._nameId = Gio.DBus.session.own_name(
            `${APP_ID}.Indicator`, Gio.BusNameOwnerFlags.NONE, null, null);
    }

    disable() {
        Gio.DBus.session.unown_name(this._nameId);
        this._indicator.destroy();
        this._client.destroy();
        this._nameId = null;
        this._indicator = null;
        this._client = null;
    }
}
