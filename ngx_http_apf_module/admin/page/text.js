/* eslint-env browser */
/// <reference lib="dom" />

// Putting text on the page. Nothing here, or anywhere, parses a string as HTML.

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
export function byId(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Appends a copy of a template, and returns a way to find its parts.
 *
 * @param {string} id
 * @param {Element} parent
 * @returns {(name: string) => HTMLElement}
 */
export function stamp(id, parent) {
    const template = /** @type {HTMLTemplateElement} */ (byId(id));
    const copy = document.importNode(template.content, true);
    const parts = new Map();

    parts.set('root', copy.firstElementChild);
    copy.querySelectorAll('[data-part]').forEach(
        (part) => parts.set(part.getAttribute('data-part'), part));
    parent.append(copy);

    return (name) => parts.get(name);
}

/**
 * Spells out the characters that would break a line or turn it round. Text that
 * is already there is left alone, so that it can be selected and copied.
 *
 * @param {Element} element
 * @param {string} text
 */
export function show(element, text) {
    const visible = text.replace(/[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu, encodeURIComponent);

    if (element.textContent !== visible) {
        element.textContent = visible;
    }
}

/**
 * @param {Element} parent
 * @param {string} tag
 * @param {string} [text]
 * @returns {HTMLElement}
 */
export function add(parent, tag, text = '') {
    const element = parent.appendChild(document.createElement(tag));

    show(element, text);

    return element;
}

/**
 * Fills a table in place. Each cell has a line, and a smaller one below it.
 *
 * @param {Element} body
 * @param {[string, string][][]} rows
 */
export function showRows(body, rows) {
    while (body.children.length > rows.length) {
        body.lastElementChild?.remove();
    }

    rows.forEach((cells, r) => {
        const row = body.children[r] ?? add(body, 'tr');

        cells.forEach((lines, c) => {
            const cell = row.children[c] ?? add(row, 'td');

            lines.forEach((text, i) => {
                const line = cell.children[i] ?? add(cell, i ? 'small' : 'span');

                show(line, text);
                line.setAttribute('title', line.textContent ?? '');
            });
        });
    });
}

/**
 * @param {number} value
 * @returns {string}
 */
export function number(value) {
    return Number.isNaN(value) ? '–'
        : Number(value.toFixed(value < 10 ? 1 : 0)).toLocaleString();
}

/**
 * @param {number} ms
 * @returns {string}
 */
export function duration(ms) {
    return Number.isNaN(ms) ? '–' : ms < 1000 ? `${number(ms)} ms` : `${number(ms / 1000)} s`;
}

/**
 * @param {number} ms since the epoch
 * @returns {string}
 */
export function clock(ms) {
    return new Date(ms).toLocaleTimeString();
}
