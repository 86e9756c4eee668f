// SPDX-License-Identifier: GPL-3.0-or-later

import Clutter from 'gi://Clutter';
import GObject from 'gi://GObject';
import St from 'gi://St';

import {gettext as _} from 'resource:///org/gnome/shell/extensions/extension.js';
import * as Main from 'resource:///org/gnome/shell/ui/main.js';
import * as PanelMenu from 'resource:///org/gnome/shell/ui/panelMenu.js';

import {formatSize} from './format.js';
import {Menu, describeAbsence} from './menu.js';

// Colour is never the only sign of trouble.
const ICONS = {
    low: 'dialog-warning-symbolic',
    critical: 'dialog-error-symbolic',
    spill: 'go-bottom-symbolic',
};

function describe(gpu) {
    if (!(gpu?.Free >= 0))
        return `${_('GPU')} –`;

    // Translators: in the top bar, so keep it short. %s is a size.
    return _('GPU %s free').format(`${gpu.FreeIsEstimate ? '~' : ''}${formatSize(gpu.Free)}`);
}

// The free memory of the GPU that is under most pressure. It is in words alone, since a small gauge
// in the top bar reads as a battery.
export const Indicator = GObject.registerClass(
class SpillwayIndicator extends PanelMenu.Button {
    constructor(client) {
        super(0.5, 'Spillway');

        const box = new St.BoxLayout({style_class: 'spillway-indicator'});

        this._client = client;
        this._icon = new St.Icon({style_class: 'spillway-icon'});
        this._label = new St.Label({style_class: 'spillway-figure', y_align: Clutter.ActorAlign.CENTER});
        [this._icon, this._label].forEach(part => box.add_child(part));
        this.add_child(box);

        this._menu = new Menu(this.menu, client);
        this.menu.connectObject('open-state-changed', () => this._update(), this);
        client.connectObject(
            'changed', () => this._update(),
            'failed', (emitter, message) => Main.notify('Spillway', message), this);
        this._update();
    }

    _update() {
        const gpu = this._client.gpus.get(this._client.monitor?.MostPressed);
        const icon = ICONS[gpu?.Severity];

        this.style_class = `panel-button spillway-${gpu?.Severity ?? 'none'}`;
        this._icon.visible = icon !== undefined;
        this._icon.icon_name = icon ?? null;
        this._label.text = describe(gpu);
        this.accessible_name = gpu ? `${gpu.Title}, ${gpu.Summary}` : describeAbsence(this._client);

        if (this.menu.isOpen)
            this._menu.update();
    }
});
