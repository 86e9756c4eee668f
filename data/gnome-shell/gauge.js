// SPDX-License-Identifier: GPL-3.0-or-later

import Atk from 'gi://Atk';
import Clutter from 'gi://Clutter';
import GObject from 'gi://GObject';
import St from 'gi://St';

// How full a GPU is, in the colour of its severity. The style sheet gives its size.
export const Gauge = GObject.registerClass(
class SpillwayGauge extends St.Widget {
    constructor() {
        super({
            style_class: 'spillway-gauge',
            y_align: Clutter.ActorAlign.CENTER,
            accessible_role: Atk.Role.IMAGE,
        });

        this._share = 0;
        this._fill = new St.Widget();
        this.add_child(this._fill);
    }

    // It is empty while the GPU's figures are unknown.
    showGpu(gpu) {
        const isKnown = gpu.Capacity > 0 && gpu.Free >= 0;
        const share = isKnown ? Math.clamp(Math.round(100 - 100 * gpu.Free / gpu.Capacity) / 100, 0, 1) : 0;

        this._fill.style_class = `spillway-fill spillway-${gpu.Severity}`;
        if (this._share === share)
            return;

        this._share = share;
        this.queue_relayout();
    }

    vfunc_allocate(box) {
        this.set_allocation(box);

        const inside = this.get_theme_node().get_content_box(box);
        const width = Math.round(inside.get_width() * this._share);
        if (this.get_text_direction() === Clutter.TextDirection.RTL)
            inside.x1 = inside.x2 - width;
        else
            inside.x2 = inside.x1 + width;

        this._fill.allocate(inside);
    }
});
