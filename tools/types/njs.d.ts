// As much of njs as the scripts in conf/ use, for tsc.

interface NginxRequest {
    readonly status: number;
    readonly responseText: string;
    readonly headersOut: Record<string, string | undefined>;
    readonly variables: Record<string, string | undefined>;
    readonly rawVariables: Record<string, Uint8Array | undefined>;

    error(message: string): void;
    return(status: number): void;
    subrequest(uri: string): Promise<NginxRequest>;
}

declare module 'crypto' {
    interface Hash {
        update(data: Uint8Array): Hash;
        digest(encoding: 'hex'): string;
    }

    const crypto: { createHash(algorithm: 'sha256'): Hash };

    export default crypto;
}
