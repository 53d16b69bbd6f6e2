# What a dead worker held comes back, and what a living one holds never does.

use v5.36;
use lib 't/lib';
use APF::Faulty;
use APF::Usage qw(descriptors is_stopped);
use APF::Seats qw(seats_are_free);
use APF::Test;

sub zone ($seats) {
    return <<~"END";
        apf_zone api seats=$seats max_wait=1h {
            apf_priority_level catch-all queue_length=$seats;
        }
        apf api;
        END
}

sub faulty ($workers, $seats, @faults) {
    my $nginx = APF::Faulty->new(workers => $workers, http => zone($seats));

    $nginx->inject($_) for @faults;

    return ($nginx->start, $nginx->backend);
}

sub kill_together ($nginx, @pids) {
    $nginx->allow(qr/exited on signal 9/);
    kill STOP => @pids;
    kill KILL => @pids;
    $nginx->wait_for_log(qr/process $_ exited on signal 9/) for @pids;

    return;
}

sub stop_in_lock ($nginx, $pid) {
    my $client = $nginx->client(worker => $pid);

    $nginx->inject("stop-in-lock-$pid");
    $client->request('/in-lock');

    return wait_until('the worker to stop', sub { is_stopped($pid) });
}

for my $faults ([], ['no-pidfd']) {
    my $how = @$faults ? 'without pidfd' : 'with pidfd';

    subtest "a serving worker, $how" => sub {
        my ($nginx,  $backend)  = faulty(2, 2, @$faults);
        my ($victim, $survivor) = $nginx->workers;

        is !!(grep { /pidfd/ } map { descriptors($_) } $nginx->workers),
            !@$faults, "it runs $how";

        $nginx->running('/doomed', worker => $victim) for 1, 2;
        $nginx->queued('/doomed', worker => $victim);
        $nginx->queued('/waiter', worker => $survivor);
        $nginx->kill_worker($victim);

        ok $backend->take('/waiter')->respond, 'its seat goes to a waiter';
        seats_are_free($nginx, 2, 'and all are back');
    };

    # Nothing replaces these, so only a survivor can notice.
    for my $count (1, 3) {
        subtest "$count draining at once, $how" => sub {
            my ($nginx, $backend) = faulty(3, 3, @$faults);
            my @old = $nginx->workers;

            $nginx->running("/$_", worker => $_) for @old;
            $nginx->queued('/old', worker => $_) for @old[ 0 .. $count - 1 ];
            $nginx->reload;
            $nginx->queued('/new', from => '127.0.0.2') for 1 .. $count;

            kill_together($nginx, @old[ 0 .. $count - 1 ]);
            ok $backend->take('/new'), 'a waiter gets a seat' for 1 .. $count;
            is $backend->count, 3 + $count, 'the living keep theirs';

            my @waiters = map { $nginx->queued('/place') } 1 .. 3;

            $backend->serve;
            is $_->status, 200, 'a place is back' for @waiters;
            seats_are_free($nginx, 3, 'all seats are back');
        };
    }
}

subtest 'every worker at once' => sub {
    my ($nginx) = faulty(4, 4);

    $nginx->running('/doomed', worker => $_) for $nginx->workers;
    $nginx->queued('/doomed', worker => $_)  for $nginx->workers;
    kill_together($nginx, $nginx->workers);
    seats_are_free($nginx, 4, 'their successors find all seats');
};

subtest 'a draining worker of a zone that is gone' => sub {
    my ($nginx,  $backend)  = faulty(2, 1);
    my ($victim, $survivor) = $nginx->workers;

    $nginx->running('/doomed', worker => $victim);
    $nginx->queued('/waiter', worker => $survivor);
    $nginx->reload(http => 'apf_zone other seats=1 {} apf other;');
    $nginx->kill_worker($victim);
    ok $backend->take('/waiter'), 'its seat goes to a waiter';
    $nginx->drain;
};

subtest 'a worker that has yet to take up a grant' => sub {
    my ($nginx,  $backend)  = faulty(2, 2);
    my ($victim, $survivor) = $nginx->workers;
    my @holders = map { [ $nginx->running('/', worker => $survivor) ] } 1, 2;

    $nginx->queued('/doomed', worker => $victim) for 1, 2;
    kill STOP => $victim;
    $_->[0]->respond, $_->[1]->wait_for_end for @holders;
    $nginx->kill_worker($victim);
    seats_are_free($nginx, 2, 'the seats are back');
};

for my $size (q{}, 'size=8m') {
    subtest "a worker that holds the lock $size" => sub {
        my ($nginx,  $backend)  = faulty(2, 2);
        my ($victim, $survivor) = $nginx->workers;

        $nginx->running('/doomed', worker => $victim);

        my $holder  = $nginx->running('/holder', worker => $survivor);
        my @waiters = map { $nginx->queued('/w', worker => $survivor) } 1, 2;

        stop_in_lock($nginx, $victim);
        $holder->respond;

        # With another size, no new worker comes to this zone's rescue.
        if ($size) {
            $nginx->configure(http => zone(2) =~ s/max_wait/$size max_wait/r);
            kill HUP => $nginx->pid;
            $nginx->wait_for_log(qr/start worker process \d/, 4);
        }

        kill_together($nginx, $victim);
        $backend->take('/w') for @waiters;
        is $nginx->count_log(qr/takes its lock from a dead worker/), 1,
            'another takes the lock over';

        $backend->serve;
        is $_->status, 200, 'a waiter is served' for @waiters;
        seats_are_free($nginx, 2, 'all seats are back');
    };
}

subtest 'the worker that brings a new policy, inside the lock' => sub {
    my ($nginx, $backend) = faulty(1, 1);

    $nginx->running('/holder');
    $nginx->queued('/waiter');
    $nginx->allow(qr/exited on signal 9/)->inject('die-in-lock');
    $nginx->configure(http => zone(2));
    kill HUP => $nginx->pid;

    ok $backend->take('/waiter'), 'its successor brings it';
    ok $nginx->wait_for_log(qr/takes its lock from a dead/), 'past the lock';
    $nginx->drain;
};

subtest 'a stopped worker keeps its seats' => sub {
    my ($nginx, $backend) = start(workers => 2, http => <<~'END');
        apf_zone api seats=1 max_wait=1200ms {}
        apf api;
        END

    my ($sleeper, $other) = $nginx->workers;
    my @clients = map { $nginx->client(worker => $other) } 1, 2;
    my ($holder, $response) = $nginx->running('/holder', worker => $sleeper);

    kill STOP => $sleeper;
    is $clients[0]->request('/early')->status, 429, 'for longer than max_wait';

    $nginx->queued('/late', client => $clients[1]);
    kill CONT => $sleeper;
    $holder->respond;
    is $response->status, 200, 'its request ends as usual';
    $backend->take('/late')->respond;
    seats_are_free($nginx, 1, 'and the seat comes back once');
};

done_testing;
