// SPDX-License-Identifier: GPL-3.0-or-later

// The indicator's menu. Its labels are never markup, since processes choose their own names.

import Clutter from 'gi://Clutter';
import GLib from 'gi://GLib';
import GObject from 'gi://GObject';
import St from 'gi://St';

import {gettext as _} from 'resource:///org/gnome/shell/extensions/extension.js';
import * as Main from 'resource:///org/gnome/shell/ui/main.js';
import * as PopupMenu from 'resource:///org/gnome/shell/ui/popupMenu.js';

import {formatSize} from './format.js';
import {Gauge} from './gauge.js';

const N_HOLDERS = 3;

// Two labels in a line, of which the first gives way.
const Line = GObject.registerClass(
class SpillwayLine extends St.BoxLayout {
    constructor(styleClass) {
        super({style_class: `spillway-line ${styleClass}`});

        this._name = new St.Label({x_expand: true});
        this._figure = new St.Label({style_class: 'spillway-figure'});
        this._figure.clutter_text.ellipsize = 0;
        this.add_child(this._name);
        this.add_child(this._figure);
    }

    showTexts(name, figure) {
        this._name.text = name;
        this._figure.text = figure;
    }
});

const GpuItem = GObject.registerClass(
class SpillwayGpuItem extends PopupMenu.PopupBaseMenuItem {
    constructor() {
        super();

        const layout = new Clutter.BoxLayout({orientation: Clutter.Orientation.VERTICAL, spacing: 4});
        const box = new St.Widget({style_class: 'spillway-gpu', layout_manager: layout, x_expand: true});

        this._title = new St.Label({style_class: 'spillway-title'});
        this._summary = new St.Label({style_class: 'spillway-summary'});
        this._gauge = new Gauge();
        this._used = new St.Label({style_class: 'spillway-used spillway-figure'});
        this._holders = Array.from({length: N_HOLDERS}, () => new Line('spillway-holder'));
        [this._title, this._summary, this._gauge, this._used, ...this._holders]
            .forEach(part => box.add_child(part));
        this.add_child(box);
    }

    showGpu(gpu) {
        const holders = gpu.Holders.slice(0, N_HOLDERS).map(([name, , , size]) => [name, formatSize(size)]);

        this._title.text = gpu.Title;
        this._summary.text = gpu.Summary;
        this._gauge.showGpu(gpu);
        // Translators: two sizes
        this._used.text = _('%s of %s used').format(formatSize(gpu.Used), formatSize(gpu.Capacity));
        this._used.visible = gpu.Used >= 0 && gpu.Capacity > 0;
        this._holders.forEach((line, index) => {
            line.visible = index < holders.length;
            line.showTexts(...holders[index] ?? ['', '']);
        });
        this.accessible_name = [gpu.Title, gpu.Summary, ...holders.flat()].join(', ');
    }
});

export class Menu {
    // It fills `popup`, and goes with it.
    constructor(popup, client) {
        this._client = client;
        this._items = new Map();
        this._section = new PopupMenu.PopupMenuSection();
        this._status = new PopupMenu.PopupMenuItem('', {reactive: false});
        this._mute = new PopupMenu.PopupMenuItem('');
        this._mute.connect('activate', () => client.act('Mute', '(b)', !this._isMuted()));

        popup.addMenuItem(this._status);
        popup.addMenuItem(this._section);
        popup.addMenuItem(new PopupMenu.PopupSeparatorMenuItem());
        popup.addMenuItem(this._mute);
        popup.addAction(_('Open Spillway'), () => client.activate('show'));
    }

    // An item stays for as long as its target does, so neither the focus nor a click slips to another.
    update() {
        const entries = this._listEntries();

        for (const [key, item] of this._items) {
            if (!entries.some(entry => entry.key === key)) {
                item.destroy();
                this._items.delete(key);
            }
        }
        entries.forEach((entry, position) => this._show(entry, position));

        this._status.label.text = describeAbsence(this._client);
        this._status.visible = entries.length === 0;
        this._mute.label.text = this._isMuted() ? _('Unmute Alerts') : _('Mute Alerts for an Hour');
        this._mute.visible = this._client.monitor !== null;
    }

    _isMuted() {
        return this._client.monitor?.MutedUntil > Date.now() / 1000;
    }

    _show({key, gpu, label, run}, position) {
        if (!this._items.has(key)) {
            const item = gpu ? new GpuItem() : new PopupMenu.PopupMenuItem('');

            item.connect('activate', run);
            item.add_style_class_name('spillway-item');
            this._section.addMenuItem(item, position);
            this._items.set(key, item);
        }

        if (gpu)
            this._items.get(key).showGpu(gpu);
        else
            this._items.get(key).label.text = label;
    }

    _listEntries() {
        const gpus = [...this._client.gpus.values()].sort(
            (a, b) => isRemote(a.Source) - isRemote(b.Source) || a.Source.localeCompare(b.Source) || a.Index - b.Index);
        const models = (this._client.monitor?.Models ?? []).filter(([, , , , canUnload]) => canUnload);
        const entries = [
            ...gpus.flatMap(gpu => this._listForGpu(gpu)),
            // Translators: %s is a model's name
            ...models.map(([source, server, name]) => this._unload(_('Unload %s').format(name), source, server, name)),
        ];

        return entries.filter(({key}, index) => entries.findIndex(other => other.key === key) === index);
    }

    _listForGpu(gpu) {
        const [label, remedy, server, model, pid, start] = gpu.Offer;
        const entries = [{
            key: JSON.stringify([gpu.Source, gpu.Id]),
            gpu,
            run: () => this._client.activate('show-gpu', new GLib.Variant('(ss)', [gpu.Source, gpu.Id])),
        }];

        if (remedy === 'unload')
            entries.push(this._unload(label, gpu.Source, server, model));
        else if (remedy !== '')
            entries.push(this._signal(label, remedy, [gpu.Source, pid, start]));

        // The processes of a job share their name, and are resumed together.
        const paused = new Map(gpu.Paused.map(process => [process[0], process]));

        // Translators: %s is a program's name
        return entries.concat([...paused.values()].map(([name, ...process]) => this._signal(_('Resume %s').format(name),
            'resume', [gpu.Source, ...process.slice(0, 2)])));
    }

    _unload(label, ...target) {
        const run = async () => {
            const outcome = await this._client.act('Unload', '(sss)', ...target);

            if (outcome && outcome !== 'done')
                Main.notify(_('The Model Is Still Loaded'), target[2]);
        };

        return {key: JSON.stringify(target), label: addHost(label, target[0]), run};
    }

    // The app's actions take in the whole job, and ask before they end it.
    _signal(label, remedy, target) {
        const run = () => this._client.activate(remedy, new GLib.Variant('(sxx)', target));

        return {key: JSON.stringify([remedy, ...target]), label: addHost(label, target[0]), run};
    }
}

function isRemote(source) {
    return source.startsWith('ssh:');
}

function addHost(label, source) {
    return isRemote(source) ? `${source.slice('ssh:'.length)}: ${label}` : label;
}

// For when there is no GPU to show.
export function describeAbsence(client) {
    return client.monitor ? _('No GPU found') : _('Spillway is not running');
}
