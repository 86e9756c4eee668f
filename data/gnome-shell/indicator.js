// SPDX-License-Identifier: GPL-3.0-or-later

import Clutter from 'gi://Clutter';
import GObject from 'gi://GObject';
import St from 'gi://St';

import * as Main from 'resource:///org/gnome/shell/ui/main.js';
import * as PanelMenu from 'resource:///org/gnome/shell/ui/panelMenu.js';

import {formatSize} from './format.js';
import {Gauge} from './gauge.js';
import {Menu, describeAbsence} from './menu.js';

// Colour is never the only sign of trouble.
const ICONS = {
    low: 'dialog-warning-symbolic',
    critical: 'dialog-error-symbolic',
    spill: 'go-bottom-symbolic',
};

// The gauge and the free memory of the GPU that is under most pressure.
export const Indicator = GObject.registerClass(
class SpillwayIndicator extends PanelMenu.Button {
    constructor(client) {
        super(0.5, 'Spillway');

        this._client = client;
        this._box = new St.BoxLayout();
        this._icon = new St.Icon({style_class: 'spillway-icon'});
        this._gauge = new Gauge('spillway-small');
        this._label = new St.Label({style_class: 'spillway-figure', y_align: Clutter.ActorAlign.CENTER});
        [this._icon, this._gauge, this._label].forEach(part => this._box.add_child(part));
        this.add_child(this._box);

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

        this._box.style_class = `spillway-indicator spillway-${gpu?.Severity ?? 'absent'}`;
        this._icon.visible = icon !== undefined;
        this._icon.icon_name = icon ?? null;
        this._gauge.showGpu(gpu);
        this._label.text = `${gpu?.FreeIsEstimate ? '~' : ''}${formatSize(gpu?.Free ?? -1)}`;
        this.accessible_name = gpu ? `${gpu.Title}, ${gpu.Summary}` : describeAbsence(this._client);

        if (this.menu.isOpen)
            this._menu.update();
    }
});
