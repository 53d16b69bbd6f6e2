/* eslint-env browser */
/// <reference lib="dom" />

const TIMEOUT_MS = 4000;

/**
 * Fetches JSON from beside the page. Throws an error that an operator can read.
 *
 * @param {string} path
 * @returns {Promise<any>}
 */
export async function read(path) {
    // fetch() refuses a URL with a password, which the page's own may have.
    const url = new URL(path, location.origin + location.pathname);
    const abort = new AbortController();
    const timer = setTimeout(() => abort.abort(), TIMEOUT_MS);

    try {
        const response = await fetch(url.href, { signal: abort.signal }).catch(() => {
            throw new Error('nginx does not answer');
        });
        const body = await response.json().catch(() => null);

        if (!response.ok || !body) {
            throw new Error(body?.message
                ?? `The answer, with status ${response.status}, is not the module's`);
        }

        return body;
    } finally {
        clearTimeout(timer);
    }
}
