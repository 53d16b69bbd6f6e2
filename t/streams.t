# Open streams hold no seats, and Kubernetes' kinds of stream are told apart.

use v5.36;
use lib 't/lib';
use APF::Gateways qw(seat_comes_free seat_is_held);
use APF::Loop     qw(now);
use APF::Test;
use List::Util qw(max);

my $PODS  = '/api/v1/namespaces/a/pods';
my $WATCH = "$PODS?watch=true";

my %UPGRADE = (headers => { Upgrade => 'websocket' });

my %STREAMS = (
    watches         => [ $WATCH, {},        {} ],
    WebSockets      => [ '/ws',  \%UPGRADE, { status => 101, %UPGRADE } ],
    'event streams' => [
        '/sse', {}, { headers => { 'Content-Type' => 'text/event-stream' } }
    ],
);

sub start_zone ($parameters, $server = q{}) {
    return start(
        http   => "apf_zone api $parameters {} apf api;",
        server => <<~"END" . $server);
            proxy_http_version 1.1;
            proxy_set_header Upgrade \$http_upgrade;
            location = /probe { empty_gif; }
            END
}

for my $case (
    (map { [ $_, 0 ] } sort keys %STREAMS),
    [ 'watches',       1 ],
    [ 'event streams', 1 ]
    )
{
    my ($kind, $h2) = @$case;
    my ($target, $request, $answer) = $STREAMS{$kind}->@*;

    subtest "50 $kind, h2=$h2" => sub {
        my ($nginx, $backend) = start_zone('seats=4 kubernetes=on');
        my @clients =
            map { $nginx->request($target, %$request, h2 => $h2) } 1 .. 50;
        my @streams = map { $backend->take($target)->begin(%$answer) } @clients;
        my @holders =
            map { scalar $nginx->running('/hold', from => '127.0.0.3') } 1 .. 4;

        is scalar($backend->held), 54, 'leave all 4 seats free';

        $nginx->queued('/rival', from => '127.0.0.2') for 1, 2;
        $nginx->queued('/streamer')                   for 1, 2;

        # Time is charged only while somebody waits.
        for my $count (1 .. 50) {
            $_->stream('x') for @streams;
            wait_until('an event', sub { length $_->body_so_far == $count })
                for @clients;
        }

        $_->respond for @holders[ 0, 1 ];
        is_deeply [ sort map { $backend->take->target } 1, 2 ],
            [qw(/rival /streamer)], 'and cost their flow no turn';

        $_->finish       for @streams;
        $_->wait_for_end for @clients;
        $nginx->queued('/more');
        is scalar($backend->held), 4, 'their end frees no seat a second time';
    };
}

# The probe waits for longer than a quiet watch keeps its seat.
sub is_stream ($nginx, $target, $answer = {}, %request) {
    my $exchange = $nginx->running($target, %request)->begin(%$answer);
    my $is_held  = seat_is_held($nginx) && seat_is_held($nginx);

    $exchange->finish;
    seat_comes_free($nginx);

    return !$is_held;
}

subtest 'with kubernetes=on' => sub {
    my ($nginx) = start_zone('seats=1 max_wait=100ms kubernetes=on');

    ok is_stream($nginx, $_), "$_ is a stream"
        for $WATCH, "$PODS?watch=1", '/api/v1/watch/pods',
        map { "$PODS/b/$_" } qw(log?follow=true attach portforward proxy/x);
    ok is_stream($nginx, "$PODS/b/exec", { status => 101, %UPGRADE },
        %UPGRADE, method => 'POST'),
        'and so is an exec';

    ok !is_stream($nginx, $_), "$_ is ordinary"
        for "$PODS?watch=false", "$PODS?x=watch=true", "$PODS/log";
    ok !is_stream($nginx, $WATCH, {}, body => '{}'), 'so is a POST with watch';
    ok !is_stream($nginx, $PODS,  {}, %UPGRADE), 'an Upgrade answered with 200';
    ok !is_stream($nginx, $_,     { status => 403 }), "and a forbidden $_"
        for $WATCH, "$PODS/b/exec";
};

subtest 'without it' => sub {
    my ($nginx) = start_zone('seats=1 max_wait=100ms');

    ok !is_stream($nginx, $_), "$_ is ordinary"
        for $WATCH, "$PODS/b/log", "$PODS/b/exec", '/debug/pprof/profile';
};

for my $hold (qw(response header)) {
    my ($nginx) =
        start_zone('seats=1 max_wait=100ms kubernetes=on', "apf_hold $hold;");

    is is_stream($nginx, $_), $hold eq 'header', "apf_hold $hold rules $_"
        for $WATCH, "$PODS/b/log";
}

sub holds_for_first_events ($request, $answer) {
    my ($nginx, $backend) = start_zone('seats=1 kubernetes=on');
    my $watch = $nginx->running($WATCH, %$request);

    $nginx->queued('/next');

    my ($started, $sent, $longest_pause) = (now(), now(), 0);

    $watch->begin(%$answer);
    wait_until(
        'the seat, although events never stop',
        sub {
            my $previous = $sent;

            $sent = now();
            $watch->stream("{}\n");
            $longest_pause = max $longest_pause, now() - $previous;

            return $backend->held == 2;
        }
    );

    # Lower bounds, which no slow machine can break.
    return cmp_ok now() - $started, '>', $longest_pause < 0.03 ? 0.95 : 0.04,
        'until a second has passed, or they pause';
}

subtest 'a watch holds its seat for its first events' => sub {
    holds_for_first_events({},        {});
    holds_for_first_events(\%UPGRADE, { status => 101, %UPGRADE });
};

subtest 'a watch that ends during its first events' => sub {
    my ($nginx) = start_zone('seats=1 kubernetes=on');

    $nginx->running($WATCH)->respond;

    my ($exchange, $response) = $nginx->running($WATCH);

    $exchange->begin;
    $response->wait_for_head->abort;
    $nginx->running($WATCH)->begin;
    $nginx->running('/holder');
    ok $nginx->queued('/next'), 'gives its seat back once';
};

done_testing;
