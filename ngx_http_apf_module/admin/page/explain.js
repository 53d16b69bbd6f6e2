/* eslint-env browser */
/// <reference lib="dom" />

// The form that asks where a request would go.

import { read } from './read.js';
import { add, show } from './text.js';

/**
 * @typedef {object} Explanation
 * @property {string} schema
 * @property {string} level
 * @property {string} flow_by
 * @property {string} flow
 * @property {number} seats
 * @property {boolean} exempt
 * @property {{ schema: string, reason: string }[]} skipped
 */

/**
 * @param {Element} parent
 * @param {string} className
 * @param {[string, string][]} entries
 */
function addList(parent, className, entries) {
    const list = add(parent, 'dl');

    list.className = className;

    for (const [term, text] of entries) {
        const entry = add(list, 'div');

        add(entry, 'dt', term);
        add(entry, 'dd', text);
    }
}

/**
 * @param {Element} parent
 * @param {Explanation} answer
 */
function addAnswer(parent, answer) {
    addList(parent, 'verdict', [
        ['Flow schema', answer.schema],
        ['Priority level', answer.level],
        [`Flow, by ${answer.flow_by}`,
            answer.flow || (answer.flow_by === 'client' ? 'its address' : '–')],
        ['Seats', answer.exempt ? 'none: exempt' : String(answer.seats)],
    ]);
    addList(parent, 'misses', answer.skipped.map((miss) => [`not ${miss.schema}`, miss.reason]));
}

export class ExplainForm {
    /**
     * @param {(name: string) => HTMLElement} part
     * @param {string} url
     */
    constructor(part, url) {
        this.part = part;
        this.url = url;
        this.asked = 0;
        this.variables = '';

        part('form').addEventListener('submit', (event) => {
            event.preventDefault();
            this.ask();
        });
    }

    /** @param {string[]} names of the variables that the zone's schemas use */
    offer(names) {
        if (this.variables === names.join()) {
            return;
        }

        this.variables = names.join();
        show(this.part('variables'), '');

        for (const name of names.map((bare) => `$${bare}`)) {
            add(add(this.part('variables'), 'label', name), 'input').setAttribute('name', name);
        }
    }

    async ask() {
        const turn = ++this.asked;
        const query = new URLSearchParams();
        const result = document.createElement('div');

        this.part('form').querySelectorAll('input').forEach((input) => {
            if (input.value !== '') {
                query.append(input.name, input.value);
            }
        });

        try {
            addAnswer(result, await read(`${this.url}?${query}`));
        } catch (error) {
            add(result, 'p', /** @type {Error} */ (error).message).className = 'error';
        }

        if (turn === this.asked) {
            this.part('answer').replaceChildren(result);
        }
    }
}
