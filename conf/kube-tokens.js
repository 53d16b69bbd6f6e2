// Asks kube-apiserver whose bearer token a request carries. The answer only
// classifies the request, so every failure leaves the caller anonymous.

import crypto from 'crypto';

// The cache serves an expired answer while it cannot get a new one. A caller
// can bring that about, and must not keep a revoked token's level for good.
const OLDEST_ANSWER_SECONDS = 600;

/**
 * @typedef {{username: string, groups?: string[]}} UserInfo
 * @typedef {{status: {userInfo: UserInfo}}} SelfSubjectReview
 */

/**
 * @param {NginxRequest} r
 * @param {Uint8Array} authorization
 * @returns {Promise<UserInfo | undefined>}
 */
async function review(r, authorization) {
    r.variables.kube_token_digest = crypto.createHash('sha256').update(authorization).digest('hex');

    const reply = await r.subrequest('/_kube-tokens/review');
    const ageSeconds = Date.now() / 1000 - Number(reply.headersOut['X-Reviewed-At']);

    if (reply.status === 201 && ageSeconds < OLDEST_ANSWER_SECONDS) {
        /** @type {SelfSubjectReview} */
        const answer = JSON.parse(reply.responseText);

        return answer.status.userInfo;
    }

    return undefined;
}

/**
 * apf_groups splits at commas and trims, which would make another group of this.
 *
 * @param {string} group
 * @returns {boolean}
 */
function survivesInList(group) {
    return !group.includes(',') && group === group.trim();
}

/**
 * @param {NginxRequest} r
 * @returns {Promise<void>}
 */
async function identify(r) {
    const authorization = r.rawVariables.http_authorization;

    try {
        const user = authorization ? await review(r, authorization) : undefined;

        if (user) {
            r.variables.kube_token_user = user.username;
            r.variables.kube_token_groups = (user.groups || []).filter(survivesInList).join(',');
        }
    } catch (error) {
        r.error(`cannot read the review of a token: ${error}`);
    }

    r.return(204);
}

export default { identify };
