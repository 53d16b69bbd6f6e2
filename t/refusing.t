# When a request is refused, and what it is told.

use v5.36;
use lib 't/lib';
use APF::Test;

# Returns an nginx whose only seat is taken, and the request that has it.
sub full ($level, %options) {
    my $zone = delete $options{zone} // q{};
    my ($nginx) = start(%options, http => <<~"END");
        apf_zone api seats=1 $zone { apf_priority_level catch-all $level; }
        apf api;
        END

    return ($nginx, scalar $nginx->running('/holder'));
}

sub is_refused ($nginx, $response, $reason, $logged_as) {
    is $response->status, 429, 'with 429';
    is decode_json($response->body)->{details}{causes}[0]{reason}, $reason,
        "for $reason";
    is_deeply [ $nginx->logged('/refused')->@{qw(apf_status apf_reason)} ],
        [ 'REJECTED', $reason ], 'as its variables say';

    my $line = qq{apf rejected request: $logged_as, }
        . 'level "catch-all", schema "catch-all"';

    return like $nginx->error_log, qr/\[warn\].*\Q$line/, 'and the error log';
}

subtest 'a full queue refuses' => sub {
    my ($nginx) = full('queue_length=2');
    my @waiters = map { $nginx->queued('/waiter') } 1, 2;

    is_refused $nginx, $nginx->request('/refused'), 'queue-full', 'queue full';

    push @waiters, $nginx->queued('/another-flow', from => '127.0.0.2');
    $nginx->backend->serve;
    is $_->status, 200, 'a waiter is served' for @waiters;
};

subtest 'a sharded flow fills every queue of its hand first' => sub {
    my ($nginx) = full('queues=16 hand_size=3 queue_length=2');

    $nginx->queued('/waiter') for 1 .. 6;
    is_refused $nginx, $nginx->request('/refused'), 'queue-full', 'queue full';
};

subtest '"reject" refuses at once' => sub {
    my ($nginx) = full('reject');

    is_refused $nginx, $nginx->request('/refused'), 'concurrency-limit',
        'concurrency limit';
};

for my $case ([ 'max_wait=50ms', zone => 'max_wait=1h' ],
    [ q{}, zone => 'max_wait=50ms' ])
{
    subtest 'a waiter times out by the max_wait of its '
        . ($case->[0] ? 'level' : 'zone') => sub {
        my ($nginx, $holder) = full(@$case);

        is_refused $nginx, $nginx->request('/refused'), 'time-out', 'timed out';
        $holder->respond;
        $nginx->logged('/holder');
        $nginx->running('/next');
        is $nginx->backend->count, 2, 'and takes no seat afterwards';
        };
}

subtest 'the answer is a Kubernetes Status' => sub {
    my ($nginx) = full('reject');
    my $response = $nginx->request('/');

    is $response->header('Content-Type'), 'application/json', 'in JSON';
    is $response->header('Retry-After'),  1, 'with Retry-After';
    is_deeply decode_json($response->body),
        {
        kind       => 'Status',
        apiVersion => 'v1',
        metadata   => {},
        status     => 'Failure',
        message    =>
            'Request flow control rate limited due to priority level limit',
        reason  => 'TooManyRequests',
        details => {
            causes            => [ { reason => 'concurrency-limit' } ],
            retryAfterSeconds => 1,
        },
        code => 429,
        },
        'and these fields';
};

subtest 'Retry-After rises while the level keeps refusing' => sub {
    my ($nginx) = full('reject');
    my $response;

    wait_until(
        'a longer Retry-After',
        sub {
            $response = $nginx->request('/')->wait_for_end;
            $response->header('Retry-After') > 1;
        }
    );

    cmp_ok $response->header('Retry-After'), '<=', 32, 'to 32 at most';
    is decode_json($response->body)->{details}{retryAfterSeconds},
        $response->header('Retry-After'), 'and the body agrees';
};

subtest 'the connection outlives a refusal' => sub {
    my ($nginx) = full('reject');

    for my $h2 (0, 1) {
        my $client = $nginx->client(h2 => $h2);

        is $client->request('/', @$_)->wait_for_end->status, 429,
            "h2=$h2, $_->[0]"
            for [ method => 'HEAD' ], [ body => 'x' x 300_000 ],
            [ method => 'GET' ];
    }
};

subtest 'a gRPC call is told RESOURCE_EXHAUSTED' => sub {
    my ($nginx) = full('reject');

    for my $type ('application/grpc', 'application/grpc+proto') {
        my $response = $nginx->request(
            '/pkg.Service/Call',
            h2      => 1,
            body    => "\0" x 5,
            headers => { 'Content-Type' => $type }
        );

        is $response->status,                200, "$type: with status 200";
        is $response->header('grpc-status'), 8,   'and grpc-status 8';
        like $response->header('Content-Type'), qr{^application/grpc},
            'as gRPC';
        is $response->body, q{}, 'in headers alone';
    }
};

subtest 'apf_status and apf_log_level' => sub {
    my ($nginx) =
        full('reject', server => 'apf_status 503; apf_log_level error;');
    my $response = $nginx->request('/');

    is $response->status,                    503, 'change the status';
    is decode_json($response->body)->{code}, 503, 'in the body too';
    like $nginx->error_log, qr/\[error\].*apf rejected request/,
        'and the level';
};

subtest 'each status keeps an answer of its own, with one length' => sub {
    my ($nginx) = full('reject', server => <<~'END');
        location /429 { proxy_pass http://backend; }
        location /503 { apf_status 503; proxy_pass http://backend; }
        END

    for my $h2 (0, 1) {
        for my $status (429, 503) {
            my $response = $nginx->request("/$status", h2 => $h2);

            is decode_json($response->body)->{code}, $status, "h2=$h2, $status";
            is $response->header('Content-Length'), length $response->body,
                'and its length';
        }
    }
};

subtest 'error_page replaces the body' => sub {
    my ($nginx) = full(
        'reject',
        files  => { 'busy.html' => 'static page' },
        server => <<~'END');
            location /static  { error_page 429 /busy.html; proxy_pass http://backend; }
            location /proxied { error_page 429 @busy; proxy_pass http://backend; }
            location /busy    { root {{dir}}; }
            location @busy    { proxy_pass http://backend; }
            END

    my $static = $nginx->request('/static');
    my ($page, $proxied) = $nginx->running('/proxied');

    $page->respond(body => 'proxied page');

    is $static->body, 'static page', 'with a file';
    is $proxied->body, 'proxied page',
        'or a proxied page, which is not refused again';

    for my $response ($static, $proxied) {
        is $response->status, 429, 'the status stays';
        like $response->header('Retry-After'), qr/^\d+$/, 'and one Retry-After';
    }

    is $nginx->logged('/proxied')->{apf_status}, 'REJECTED',
        'the refusal is logged';
};

done_testing;
