# Until when a request keeps its seat, for each gateway and each apf_hold.

use v5.36;
use lib 't/lib';
use APF::Gateways qw(gateways seat_comes_free seat_is_held start_gateways);
use APF::Test;

my $ONE_SEAT = 'seats=1 { apf_priority_level catch-all reject; }';

my %EVENTS  = (headers => { 'Content-Type' => 'text/event-stream' });
my %UPGRADE = (headers => { Upgrade        => 'websocket' });

# Follows an answer from before its header to after its last byte.
sub lets_go_at ($nginx, $target, $request, $answer) {
    my ($exchange, $response) = $nginx->running($target, %$request);

    return 'the start' if !seat_is_held($nginx);

    $exchange->wait_for_end->begin(%$answer)->stream("first\n");
    wait_until('the first line', sub { $response->body_so_far });

    my $moment = seat_is_held($nginx) ? 'the last byte' : 'the header';

    $exchange->stream("last\n")->finish;
    seat_comes_free($nginx);

    return $response->body eq "first\nlast\n" ? $moment : 'a damaged answer';
}

for my $hold (qw(auto response header)) {
    my ($nginx) = start_gateways($ONE_SEAT, <<~"END");
        apf_hold $hold;
        proxy_buffering off; fastcgi_buffering off; uwsgi_buffering off;
        scgi_buffering off;
        END

    my $ordinary = $hold eq 'header'   ? 'the header'    : 'the last byte';
    my $stream   = $hold eq 'response' ? 'the last byte' : 'the header';

    for my $gateway (gateways()) {
        my $events = $gateway =~ /cgi|wsgi/ ? $ordinary : $stream;

        subtest "apf_hold $hold, $gateway" => sub {
            for my $h2 (0, 1) {
                my @get = ($nginx, "/$gateway/", { h2 => $h2 });

                is lets_go_at(@get, {}),       $ordinary, "h2=$h2: a page";
                is lets_go_at(@get, \%EVENTS), $events,   'an event stream';
                is lets_go_at($nginx, "/$gateway/", { h2 => $h2, body => 'x' },
                    \%EVENTS),
                    $ordinary, 'events in answer to a POST';
            }
        };
    }

    is lets_go_at($nginx, '/', \%UPGRADE, { status => 101, %UPGRADE }), $stream,
        "apf_hold $hold: a WebSocket";
    is lets_go_at($nginx, '/', \%UPGRADE, {}), $ordinary,
        'an Upgrade that is answered with 200';
}

subtest 'only the backend can say that it sends events' => sub {
    my ($nginx) = start_gateways($ONE_SEAT, 'proxy_buffering off;');

    for my $case (
        [ 200, 'Text/Event-Stream; charset=utf-8', 'the header' ],
        [ 200, 'text/event-streams',               'the last byte' ],
        [ 200, 'text/plain; x=text/event-stream',  'the last byte' ],
        [ 500, 'text/event-stream',                'the last byte' ],
        )
    {
        my ($status, $type, $moment) = @$case;

        is lets_go_at(
            $nginx, '/',
            { headers => { Accept => 'text/event-stream' } },
            { status  => $status, headers => { 'Content-Type' => $type } }
            ),
            $moment, "$status, $type";
    }
};

subtest 'with nginx\'s default buffering' => sub {
    my ($nginx) = start_gateways($ONE_SEAT);

    is lets_go_at($nginx, '/', {}, { %EVENTS, chunked => $_ }), 'the header',
        "events are not held back, chunked=$_"
        for 0, 1;

    for my $gateway (gateways()) {
        my ($exchange, $response) = $nginx->running("/$gateway/");

        # More than a buffer, so that some of it reaches the client.
        $exchange->begin->stream('x' x 50_000 . "\n");
        wait_until('some of the answer', sub { $response->body_so_far });
        ok seat_is_held($nginx), "$gateway holds during an answer";
        $response->abort;
        ok seat_comes_free($nginx), 'until its client leaves';
        $exchange->finish;
    }

    $nginx->running('/')->begin(headers => { 'Content-Length' => 9 })->hang_up;
    ok seat_comes_free($nginx), 'a backend that breaks off frees the seat';
};

done_testing;
