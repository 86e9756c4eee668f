// SPDX-License-Identifier: GPL-3.0-or-later

import GLib from 'gi://GLib';

const MIB = 2 ** 20;
const GIB = 2 ** 30;

// As the app writes it.
export function formatSize(bytes) {
    if (bytes < 0)
        return '–';
    if (bytes < GIB)
        return `${Math.round(bytes / MIB)}\u202fMiB`;

    return GLib.format_size_full(bytes, GLib.FormatSizeFlags.IEC_UNITS).replace(/\s/, '\u202f');
}
