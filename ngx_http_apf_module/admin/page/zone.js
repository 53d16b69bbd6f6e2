/* eslint-env browser */
/// <reference lib="dom" />

// One zone: its totals, levels, flows and refusals.

import { Chart, GAP_MS, HISTORY_MS } from './chart.js';
import { ExplainForm } from './explain.js';
import { clock, duration, number, show, showRows, stamp } from './text.js';

const SHORTEST_SPAN_MS = 30 * 1000;
const MOST_ROWS = 5;

/**
 * What ngx_http_apf_status.c writes.
 *
 * @typedef {object} Level
 * @property {string} name
 * @property {boolean} exempt
 * @property {number} nominal
 * @property {number} in_use
 * @property {number} lent
 * @property {number} borrowed
 * @property {number} running
 * @property {number} waiting
 * @property {number} longest_wait_ms of those that still wait
 * @property {number} started
 * @property {number} refused
 * @property {number} waited_ms by all that started
 *
 * @typedef {{ caller: string, method: string, path: string, schema: string, level: string }} Call
 * @typedef {Call & { flow: string, seats: number, waiting: number }} Flow
 * @typedef {Call & { reason: string, dry_run: boolean, at_ms: number, waited_ms: number }} Refusal
 *
 * @typedef {object} Zone
 * @property {string} name
 * @property {number} instance changes when the counters start again
 * @property {number} generation changes with each reload
 * @property {number} now_ms on the zone's own clock
 * @property {string} explain a relative URL
 * @property {string[]} variables
 * @property {number} seats
 * @property {Level[]} levels
 * @property {Flow[]} flows
 * @property {Refusal[]} refusals the latest first
 * @property {{leased: boolean, seats: number, replicas: number, link: string}} [fleet]
 *
 * @typedef {{ at: number, spanMs: number, elapsedMs: number }} Moment
 */

/**
 * Keeps one view for each name, in the order given, and drops the others.
 *
 * @template {{ part: (name: string) => HTMLElement }} View
 * @template {{ name: string }} Item
 * @param {Element} parent
 * @param {Map<string, View>} views
 * @param {Item[]} items
 * @param {(item: Item) => View} create
 * @returns {[View, Item][]}
 */
export function align(parent, views, items, create) {
    views.forEach((view, name) => {
        if (!items.some((item) => item.name === name)) {
            view.part('root').remove();
            views.delete(name);
        }
    });

    return items.map((item, i) => {
        const view = views.get(item.name) ?? create(item);

        views.set(item.name, view);

        if (parent.children[i] !== view.part('root')) {
            parent.insertBefore(view.part('root'), parent.children[i] ?? null);
        }

        return [view, item];
    });
}

class LevelView {
    /** @param {Element} parent */
    constructor(parent) {
        this.part = stamp('level', parent);
        this.seats = new Chart(this.part('seats'), number, 5);
        this.queue = new Chart(this.part('queue'), number, 10);
        this.wait = new Chart(this.part('wait'), duration, 100);
        this.startedPerS = NaN;
        this.refusedPerS = NaN;

        /** @type {Level | undefined} */
        this.last = undefined;
    }

    /**
     * @param {Level} level
     * @param {Moment} moment
     * @param {number} widest the seats that fill a bar
     */
    update(level, moment, widest) {
        // A reload can take a schema's counters away from its level.
        const growth = (/** @type {'started' | 'refused' | 'waited_ms'} */ key) =>
            this.last && moment.elapsedMs ? Math.max(0, level[key] - this.last[key]) : NaN;

        // While nothing starts, the wait is that of those who are stuck.
        const waitMs = growth('started') === 0 ? level.longest_wait_ms
            : growth('waited_ms') / growth('started');

        this.startedPerS = 1000 * growth('started') / moment.elapsedMs;
        this.refusedPerS = 1000 * growth('refused') / moment.elapsedMs;
        this.last = level;

        if (level.exempt) {
            this.seats.update(moment, level.running, 'running');
        } else {
            this.seats.update(moment, level.in_use, `of ${number(level.nominal)} seats`,
                level.nominal);
        }

        this.queue.update(moment, level.waiting, 'waiting');
        this.wait.update(moment, Math.round(waitMs), 'wait');

        for (const name of ['bar', 'queue', 'wait']) {
            this.part(name).hidden = level.exempt;
        }

        this.showSeats(level, widest);
    }

    /**
     * @param {Level} level
     * @param {number} widest
     */
    showSeats(level, widest) {
        const { lent, borrowed } = level;
        const own = level.in_use - borrowed;
        const free = Math.max(0, level.nominal - own - lent);

        for (const [name, seats] of Object.entries({ own, free, lent, borrowed })) {
            this.part(name).hidden = seats === 0;
            this.part(name).style.width = `${100 * seats / widest}%`;
        }

        show(this.part('name'), level.name);
        show(this.part('summary'), [
            level.exempt && 'takes no seats',
            borrowed && `${number(borrowed)} borrowed`,
            lent && `${number(lent)} lent`,
            `${number(this.startedPerS)}/s started`,
        ].filter(Boolean).join(' · '));
        show(this.part('refusing'),
            this.refusedPerS ? `· ${number(this.refusedPerS)}/s refused` : '');

        this.part('root').classList.toggle('quiet', !this.seats.peak && !this.queue.peak);
    }
}

/**
 * @param {Call} call
 * @returns {[string, string]}
 */
function describe(call) {
    return [call.caller || 'unknown', `${call.method} ${call.path}`];
}

export class ZoneView {
    /**
     * @param {Element} parent
     * @param {Zone} zone
     */
    constructor(parent, zone) {
        this.part = stamp('zone', parent);
        this.form = new ExplainForm(this.part, zone.explain);
        this.openedAt = Date.now();
        this.last = zone;
        this.epoch = NaN;
        this.flowRows = 0;

        /** @type {Map<string, Refusal>} */
        this.refusals = new Map();

        /** @type {Map<string, LevelView>} */
        this.levels = new Map();
    }

    /**
     * @param {Zone} zone
     * @returns {string} what has happened to it since the last time, if anything
     */
    update(zone) {
        const at = Date.now();
        const restarted = zone.instance !== this.last.instance;
        const reloaded = zone.generation !== this.last.generation;
        const elapsedMs = zone.now_ms - this.last.now_ms;

        const moment = {
            at,
            spanMs: Math.min(HISTORY_MS, Math.max(SHORTEST_SPAN_MS, at - this.openedAt)),
            elapsedMs: restarted || elapsedMs < 0 || elapsedMs > GAP_MS ? 0 : elapsedMs,
        };

        // When the zone's clock read 0. Kept steady, so that times do not flicker.
        if (!(Math.abs(at - zone.now_ms - this.epoch) < 1000)) {
            this.epoch = at - zone.now_ms;
        }

        if (restarted) {
            this.refusals.clear();
        }

        this.last = zone;
        this.form.offer(zone.variables);
        this.showLevels(zone, moment);
        this.showFleet(zone);
        this.showFlows(zone);
        this.showRefusals(zone);

        return restarted ? `nginx restarted, and its counters with it (seen at ${clock(at)}).`
            : reloaded ? `nginx reloaded its configuration (seen at ${clock(at)}).` : '';
    }

    /**
     * @param {Zone} zone
     * @param {Moment} moment
     */
    showLevels(zone, moment) {
        const parent = this.part('levels');
        const levels = [...zone.levels].sort(
            (a, b) => Number(a.exempt) - Number(b.exempt) || b.nominal - a.nominal);
        const widest = Math.max(1, ...levels.map((level) => Math.max(level.nominal, level.in_use)));
        const total = { inUse: 0, waiting: 0, started: 0, refused: 0 };

        for (const [view, level] of align(parent, this.levels, levels,
            () => new LevelView(parent))) {
            view.update(level, moment, widest);
            total.inUse += level.in_use;
            total.waiting += level.waiting;
            total.started += view.startedPerS;
            total.refused += view.refusedPerS;
        }

        show(this.part('name'), zone.name);
        show(this.part('in-use'), number(total.inUse));
        show(this.part('seats'), `of ${number(zone.seats)}`);
        show(this.part('waiting'), number(total.waiting));
        show(this.part('started'), number(total.started));
        show(this.part('refused'), number(total.refused));
        show(this.part('span'), moment.spanMs < 90000
            ? `last ${number(moment.spanMs / 1000)} s`
            : `last ${number(moment.spanMs / 60000)} min`);

        this.part('refused').classList.toggle('refusing', total.refused > 0);
    }

    /** @param {Zone} zone */
    showFleet(zone) {
        const { fleet } = zone;

        this.part('fleet').hidden = !fleet;

        if (fleet) {
            const lease = fleet.leased
                ? `leases ${number(zone.seats)} of ${number(fleet.seats)} seats `
                    + `in a fleet of ${number(fleet.replicas)}`
                : `has no lease, and uses a fixed share of ${number(zone.seats)}`;

            show(this.part('fleet'), `This replica ${lease}. Link: ${fleet.link}.`);
        }
    }

    /** @param {Zone} zone */
    showFlows(zone) {
        showRows(this.part('flows'), zone.flows.slice(0, MOST_ROWS).map((flow) => [
            flow.flow === flow.caller ? describe(flow)
                : [flow.flow || 'all callers', `such as ${describe(flow).join(': ')}`],
            [flow.level, flow.schema],
            [number(flow.seats), ''],
            [number(flow.waiting), ''],
        ]));

        // The card only grows, so that the form below it keeps still.
        this.flowRows = Math.max(this.flowRows, this.part('flows').children.length);
        this.part('flows-card').style.setProperty('--rows', String(this.flowRows));
        this.part('no-flows').hidden = zone.flows.length > 0;
    }

    /**
     * nginx keeps only the last few refusals, and one flood would hide the rest.
     *
     * @param {Zone} zone
     */
    showRefusals(zone) {
        for (const refusal of [...zone.refusals].reverse()) {
            const key = JSON.stringify([refusal.caller, refusal.schema, refusal.reason]);

            if (refusal.at_ms > (this.refusals.get(key)?.at_ms ?? -1)) {
                this.refusals.set(key, refusal);
            }
        }

        const latest = [...this.refusals].sort((a, b) => b[1].at_ms - a[1].at_ms)
            .slice(0, MOST_ROWS);
        const refused = zone.levels.reduce((sum, level) => sum + level.refused, 0);

        this.refusals = new Map(latest);

        showRows(this.part('refusals'), latest.map(([, refusal]) => [
            describe(refusal),
            [refusal.reason + (refusal.dry_run ? ' (dry run)' : ''),
                refusal.schema === refusal.level ? refusal.level
                    : `${refusal.schema} → ${refusal.level}`],
            [this.when(refusal), refusal.waited_ms ? `after ${duration(refusal.waited_ms)}` : ''],
        ]));

        show(this.part('refusal-count'), refused ? `${number(refused)} in all` : '');
        this.part('no-refusals').hidden = latest.length > 0;
    }

    /**
     * @param {Refusal} refusal
     * @returns {string}
     */
    when(refusal) {
        const at = this.epoch + refusal.at_ms;
        const day = new Date(at).toLocaleDateString();

        return day === new Date().toLocaleDateString() ? clock(at) : day;
    }
}
