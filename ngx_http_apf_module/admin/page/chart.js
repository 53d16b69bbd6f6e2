/* eslint-env browser */
/// <reference lib="dom" />

// One figure, and its last minutes. Where nothing was read, nothing is drawn.

import { show, stamp } from './text.js';

export const HISTORY_MS = 5 * 60 * 1000;
export const GAP_MS = 5000;

const WIDTH = 1000;
const HEIGHT = 100;

export class Chart {
    /**
     * @param {Element} parent
     * @param {(value: number) => string} format
     * @param {number} floor the least that fills the height, so that noise looks small
     */
    constructor(parent, format, floor) {
        this.part = stamp('chart', parent);
        this.format = format;
        this.floor = floor;
        this.peak = 0;

        /** @type {{ at: number, value: number }[]} */
        this.points = [];
    }

    /**
     * @param {{ at: number, spanMs: number }} moment
     * @param {number} value NaN if it is not known
     * @param {string} label
     * @param {number} [mark] the height of a dotted line
     */
    update({ at, spanMs }, value, label, mark = 0) {
        this.points = this.points.filter((point) => point.at >= at - spanMs && point.at < at);

        if (!Number.isNaN(value)) {
            this.points.push({ at, value });
        }

        this.peak = Math.max(0, ...this.points.map((point) => point.value));

        const top = Math.max(this.peak, mark, this.floor);
        const y = (/** @type {number} */ v) => (HEIGHT * (1 - v / top)).toFixed(1);
        let line = '';
        let area = '';

        this.points.forEach((point, i) => {
            const x = (WIDTH * (1 - (at - point.at) / spanMs)).toFixed(1);
            const starts = point.at - (this.points[i - 1]?.at ?? -Infinity) > GAP_MS;
            const ends = (this.points[i + 1]?.at ?? Infinity) - point.at > GAP_MS;
            const step = `L${x} ${y(point.value)}`;

            line += (starts ? `M${x} ${y(point.value)}` : '') + step;
            area += (starts ? `M${x} ${HEIGHT}` : '') + step + (ends ? `V${HEIGHT}Z` : '');
        });

        this.part('line').setAttribute('d', this.peak ? line : '');
        this.part('area').setAttribute('d', area);
        this.part('mark').setAttribute('d', mark && this.peak ? `M0 ${y(mark)}H${WIDTH}` : '');

        show(this.part('value'), this.format(value));
        show(this.part('label'), label);
        show(this.part('peak'), this.peak ? `peak ${this.format(this.peak)}` : '');
    }
}
