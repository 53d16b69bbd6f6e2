# A client that leaves gives up its place, or its seat.

use v5.36;
use lib 't/lib';
use APF::Test;

my %options = (tls => 1, http => <<~'END');
    apf_zone api seats=1 { apf_priority_level catch-all queue_length=1; }
    apf api;
    END

my $abort = sub ($response) { $response->abort };

my @DEPARTURES = (
    [ 'closes its connection', $abort ],
    [
        'closes one direction',
        sub ($response) { $response->client->half_close }
    ],
    [ 'closes after a body', $abort, body => 'x' x 10_000 ],
    [ 'closes TLS',          $abort, tls  => 1 ],
    [ 'resets its stream',   $abort, h2   => 1 ],
    [
        'closes HTTP/2', sub ($response) { $response->client->hang_up },
        h2 => 1
    ],
);

for my $departure (@DEPARTURES) {
    my ($how, $leave, @request) = @$departure;

    subtest "a waiter $how" => sub {
        my ($nginx, $backend) = start(%options);
        my $holder = $nginx->running('/holder');

        $leave->($nginx->queued('/leaver', @request));
        is_deeply [ $nginx->logged('/leaver')->@{qw(status apf_reason)} ],
            [ 499, 'cancelled' ], 'it is logged as cancelled';

        $nginx->queued('/next');
        $holder->respond;
        is $backend->take->target, '/next', 'its place goes to another';
    };

    subtest "a running client $how" => sub {
        my ($nginx, $backend)  = start(%options);
        my (undef,  $response) = $nginx->running('/leaver', @request);

        $nginx->queued('/next');
        $leave->($response);
        is $backend->take->target, '/next', 'its seat goes to another';
    };
}

subtest 'a client leaves as soon as it has sent its request' => sub {
    my ($nginx, $backend) = start(%options);

    $nginx->running('/holder');

    # The stopped worker finds the request and the close in one read event.
    kill STOP => $nginx->workers;
    $nginx->request('/leaver')->abort;
    kill CONT => $nginx->workers;

    is $nginx->logged('/leaver')->{status}, 499, 'it does not stay queued';
};

subtest 'with proxy_ignore_client_abort the seat stays taken' => sub {
    my ($nginx, $backend) =
        start(%options, server => 'proxy_ignore_client_abort on;');

    my $holder   = $nginx->running('/holder');
    my $response = $nginx->queued('/leaver');

    $holder->respond;

    my $leaver = $backend->take('/leaver');

    $response->abort;
    $nginx->queued('/next');
    ok !$leaver->is_closed, 'while the backend works';
    $leaver->respond;
    is $backend->take->target, '/next', 'and no longer';
};

done_testing;
