# A write keeps its seats a little longer for the watchers that it wakes.

use v5.36;
use lib 't/lib';
use APF::Test;

my $PODS = '/api/v1/namespaces/shop/pods';

sub watched ($zone, $count, %options) {
    my ($nginx, $backend) = start(
        %options,
        events => 'worker_connections 1024;',
        http => "apf_zone z $zone apf z; apf_hold header; proxy_buffering off;"
    );

    my @watches =
        map { $nginx->request("$PODS?watch=1&resourceVersion=7") } 1 .. $count;

    $backend->serve(sub { shift->begin });
    $_->wait_for_head for @watches;
    $backend->hold;

    return ($nginx, $backend, @watches);
}

sub seats_of ($nginx, $method, $target) {
    $nginx->running($target, method => $method)->respond;

    return $nginx->logged($target)->{apf_seats};
}

subtest 'a seat for each ten watchers' => sub {
    my ($nginx, $backend, @watches) =
        watched('seats=100 kubernetes=on {}', 26, workers => 2);

    is seats_of($nginx, $_, "$PODS/a?$_"), 3, "$_ takes 3 for 26"
        for qw(POST PUT PATCH DELETE);
    is seats_of($nginx, GET => "$PODS/a"), 1, 'a read wakes none';
    is seats_of($nginx, PUT => '/api/v1/namespaces/bank/pods/a'), 1,
        'nor does a write in another namespace';

    $_->abort for @watches;
    $backend->wait_for_held(0);
    is seats_of($nginx, PUT => "$PODS/b"), 1, 'closed watches do not count';
};

subtest 'without kubernetes=on' => sub {
    my ($nginx) = watched('seats=100 {}', 26);

    is seats_of($nginx, PUT => "$PODS/a"), 1, 'a write takes one seat';
};

# Dies unless one request runs and a second has to wait for it.
sub has_one_seat ($nginx) {
    my $holder = $nginx->running('/holder');
    my $waiter = $nginx->queued('/waiter');

    $holder->respond;
    $nginx->backend->take('/waiter')->respond;

    return $waiter->status == 200;
}

# With one seat, 200 watchers come to 100 ms.
sub lingering () {
    my ($nginx, $backend)  = watched('seats=1 kubernetes=on {}', 200);
    my ($write, $response) = $nginx->running("$PODS/a", method => 'PUT');

    $write->respond;
    $response->wait_for_end;

    return ($nginx, $backend);
}

subtest 'the reply comes before the seat' => sub {
    my ($nginx, $backend) = watched('seats=1 kubernetes=on {}', 200);
    my $client = $nginx->client;

    $client->request("$PODS/a", method => 'PUT');
    $client->request('/next');
    $backend->take("$PODS/a")->respond;
    $backend->take('/next')->respond;

    is $nginx->logged('/next')->{apf_status}, 'DELAYED',
        'the next request on the connection finds the seat held';
    ok has_one_seat($nginx), 'which then comes back once';
};

subtest 'through a death' => sub {
    my ($nginx) = lingering();

    $nginx->kill_worker($nginx->workers);
    ok has_one_seat($nginx), 'the seat comes back once';
};

subtest 'through a reload' => sub {
    my ($nginx) = lingering();

    ok $nginx->reload, 'nginx reloads';
    $_->finish for $nginx->backend->held;
    ok has_one_seat($nginx), 'the seat comes back once';
    wait_until('the old worker to exit', sub { !$nginx->draining_workers });
};

subtest 'through a worker that is told to stop' => sub {
    my ($nginx)  = lingering();
    my ($worker) = $nginx->workers;

    kill TERM => $worker;
    $nginx->wait_for_log(qr/worker process $worker exited with code 0/);
    ok has_one_seat($nginx), 'the seat comes back once';
};

done_testing;
