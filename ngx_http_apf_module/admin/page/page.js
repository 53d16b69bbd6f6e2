/* eslint-env browser */
/// <reference lib="dom" />

// Reads the status once a second while the page can be seen, and says so when
// it cannot. All history is kept here: nginx does nothing between requests.

import { HISTORY_MS } from './chart.js';
import { read } from './read.js';
import { byId, clock, show } from './text.js';
import { align, ZoneView } from './zone.js';

const PERIOD_MS = 1000;
const RETRY_MS = 2000;

/** @type {Map<string, ZoneView>} */
const views = new Map();

let news = { text: '', at: 0 };
let readAt = 0;
let timer = 0;
let reading = false;

/**
 * @param {'live' | 'stale' | 'paused'} state
 * @param {string} label
 * @param {string} notice
 */
function showLink(state, label, notice) {
    document.body.className = state;
    show(byId('link'), label);
    show(byId('notice'), notice);
    byId('notice').hidden = notice === '';
}

/** @param {import('./zone.js').Zone[]} zones */
function showZones(zones) {
    const main = byId('zones');

    readAt = Date.now();

    for (const [view, zone] of align(main, views, zones, (z) => new ZoneView(main, z))) {
        const text = view.update(zone);

        news = text ? { text, at: readAt } : news;
    }

    document.title = [...views.keys(), 'Priority and Fairness'].join(' · ');

    showLink('live', 'Live', zones.length === 0 ? 'This nginx has no apf_zone.'
        : readAt - news.at < HISTORY_MS ? news.text : '');
}

async function poll() {
    clearTimeout(timer);

    if (document.hidden) {
        showLink('paused', 'Paused', '');
        return;
    }

    if (reading) {
        return;
    }

    let delayMs = PERIOD_MS;

    reading = true;

    try {
        showZones((await read('status.json')).zones);
    } catch (error) {
        delayMs = RETRY_MS;
        showLink('stale', 'Not live', `${/** @type {Error} */ (error).message}. `
            + (readAt ? `These figures are from ${clock(readAt)}. ` : '') + 'Still trying.');
    }

    reading = false;
    timer = setTimeout(poll, delayMs);
}

document.addEventListener('visibilitychange', poll);
poll();
