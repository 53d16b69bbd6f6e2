# Seats stay exact however many processes nginx has, and whatever they are for.

use v5.36;
use lib 't/lib';
use APF::Seats qw(seats_are_free);
use APF::Test;

my $ZONE = 'apf_zone api seats=1 max_wait=1h {} apf api;';

subtest 'more workers than bells' => sub {
    my ($nginx, $backend) = start(workers => 35, http => $ZONE);
    my @workers = ($nginx->workers)[ 0, 32, 1, 33, 34 ];

    $nginx->running('/holder', worker => $workers[0]);
    $nginx->queued("/$_", worker => $_) for @workers[ 1 .. 4 ];
    $nginx->kill_worker($workers[0]);
    ok $backend->take("/$_")->respond, 'each is woken' for @workers[ 1 .. 4 ];
    seats_are_free($nginx, 1, 'the seat is back');
};

subtest 'a cache manager, threads and an accept mutex' => sub {
    my ($nginx, $backend) = start(
        workers => 2,
        main    => 'thread_pool default threads=2;',
        events  => 'accept_mutex on;',
        http    => "$ZONE proxy_cache_path cache keys_zone=cache:1m;"
    );
    my ($victim) = $nginx->workers;

    $nginx->running('/doomed', worker => $victim);
    $nginx->reload for 1, 2;
    $nginx->queued('/waiter');
    $nginx->kill_worker($victim);
    ok $backend->take('/waiter')->respond, 'a death is seen';
    seats_are_free($nginx, 1, 'the seat is back');
};

subtest 'no master process' => sub {
    my ($nginx, $backend) = start(main => 'master_process off;', http => $ZONE);

    my $refusal = qr/cannot be reloaded with "master_process off"/;
    my $reloads = 0;

    $nginx->allow($refusal);

    for my $http (q{}, $ZONE =~ s/seats=1/seats=1 size=8m/r) {
        my $holder = $nginx->running('/holder');
        my $waiter = $nginx->queued('/waiter');

        kill HUP => $nginx->configure(http => $http)->pid;
        ok $nginx->wait_for_log($refusal, ++$reloads), 'a reload is refused';
        $holder->respond;
        $backend->take('/waiter')->respond;
        is $waiter->status, 200, 'and the zone works on';
    }

    seats_are_free($nginx, 1, 'the seat is back');
};

done_testing;
