# Requests wait for a seat, and flows take turns.

use v5.36;
use lib 't/lib';
use APF::Test;

my $ONE_SEAT = 'apf_zone api seats=1 {} apf api;';

my %PROTOCOLS = (
    'HTTP/1.1'        => [],
    'TLS'             => [ tls => 1 ],
    'HTTP/2'          => [ h2  => 1 ],
    'HTTP/2 over TLS' => [ h2  => 1, tls => 1 ],
);

# Frees the seat again and again, and returns the targets in the order served.
sub drain ($backend, $holder, $count) {
    $holder->respond;

    return map { $backend->take->respond->target } 1 .. $count;
}

for my $name (sort keys %PROTOCOLS) {
    subtest "a waiter gets the freed seat, over $name" => sub {
        my ($nginx, $backend) = start(http => $ONE_SEAT, tls => 1);

        my $body   = join q{,}, 1 .. 50_000;
        my $holder = $nginx->running('/holder');
        my $waiter =
            $nginx->queued('/waiter', body => $body, $PROTOCOLS{$name}->@*);

        $holder->respond;

        my $exchange = $backend->take('/waiter');

        ok $exchange->body eq $body, 'its body is whole';
        $exchange->respond(body => 'answer');
        is $waiter->body,  'answer', 'it is answered';
        is $backend->peak, 1,        'one ran at a time';
        is $nginx->logged('/holder')->{apf_status}, 'PASSED', 'one passed';
        is $nginx->logged('/waiter')->{apf_status}, 'DELAYED',
            'one was delayed';
        like $nginx->logged('/waiter')->{apf_wait_time}, qr/^\d+\.\d{3}$/,
            'its wait is logged';
    };
}

subtest 'a flow is served in order' => sub {
    my ($nginx, $backend) = start(http => $ONE_SEAT, workers => 3);

    my $holder  = $nginx->running('/holder');
    my @targets = map { "/$_" } 1 .. 10;

    $nginx->queued($_) for @targets;
    is_deeply [ drain($backend, $holder, 10) ], \@targets,
        'first come, first served';
};

for my $queues (q{}, 'queues=4096 hand_size=2') {
    subtest "a quiet flow overtakes a flood, with \"$queues\"" => sub {
        my ($nginx, $backend) = start(workers => 2, http => <<~"END");
            apf_zone api seats=1 { apf_priority_level catch-all $queues; }
            apf api;
            END

        my $holder = $nginx->running('/flood');

        $nginx->queued('/flood') for 1 .. 30;
        $nginx->queued('/quiet', from => '127.0.0.2');

        # The flood's other queue has used nothing either, and came first.
        my @next = drain($backend, $holder, $queues ? 3 : 1);

        ok scalar(grep { $_ eq '/quiet' } @next),
            'it does not wait for the flood';
    };
}

subtest 'the streams of one connection wait separately' => sub {
    my ($nginx, $backend) = start(http => $ONE_SEAT);

    my $client  = $nginx->client(h2 => 1);
    my $holder  = $nginx->running('/holder', client => $client);
    my @waiters = map { $nginx->queued("/$_", client => $client) } 1 .. 5;

    drain($backend, $holder, 5);
    is_deeply [ map { $_->status } @waiters ], [ (200) x 5 ],
        'all are answered';
    is $backend->peak, 1, 'one at a time';
};

subtest 'a pipelined request follows one that waited' => sub {
    my ($nginx, $backend) = start(http => $ONE_SEAT);

    my $holder = $nginx->running('/holder');
    my $client = $nginx->client;
    my @responses =
        ($nginx->queued('/1', client => $client), $client->request('/2'));

    $backend->serve(
        sub ($exchange) { $exchange->respond(body => $exchange->target) });
    is_deeply [ map { $_->body } @responses ], [qw(/1 /2)], 'both are answered';
};

subtest 'the seat is held to the last byte of the answer' => sub {
    my ($nginx, $backend) = start(http => "$ONE_SEAT proxy_buffering off;");

    my ($holder, $response) = $nginx->running('/holder');

    $holder->begin->stream('some');
    $response->wait_for_head;
    $nginx->queued('/waiter');
    $holder->finish;
    is $backend->take->target, '/waiter', 'and is then passed on';
};

for my $cap (2, '50%') {
    subtest "flow_seats=$cap leaves room for a newcomer" => sub {
        my ($nginx, $backend) = start(http => <<~"END");
            apf_zone api seats=4 { apf_priority_level catch-all flow_seats=$cap; }
            apf api;
            END

        my @held = map { scalar $nginx->running("/$_") } 1, 2;

        $nginx->queued('/3');
        $nginx->running('/newcomer', from => '127.0.0.2')->respond;
        is $nginx->logged('/newcomer')->{apf_status}, 'PASSED',
            'who does not wait';
        is $backend->count, 3, 'the capped flow still does';
        $held[0]->respond;
        is $backend->take->target, '/3', 'until a seat of its own is free';
    };
}

done_testing;
