# Stopping with requests that run and wait.

use v5.36;
use lib 't/lib';
use APF::Seats qw(seats_are_free);
use APF::Test;

sub full (%options) {
    my ($nginx, $backend) = start(
        tls     => 1,
        workers => 2,
        http    => 'apf_zone api seats=1 max_wait=1h {} apf api;',
        %options
    );

    my ($holding, $waiting)   = $nginx->workers;
    my (undef,    @responses) = $nginx->running('/holder', worker => $holding);

    push @responses, $nginx->queued("/$_", $_ => 1, worker => $waiting)
        for qw(plain tls h2);

    return ($nginx, $backend, @responses);
}

sub statuses (@responses) {
    return join q{ }, map { $_->wait_for_end->status } @responses;
}

subtest 'a graceful shutdown' => sub {
    my ($nginx, $backend, @responses) = full();

    kill QUIT => $nginx->pid;
    wait_until('both to drain', sub { $nginx->draining_workers == 2 });
    $backend->serve;
    is statuses(@responses), '200 200 200 200', 'serves every waiter';
    ok $nginx->wait_for_log(qr/exited with code 0/, 2), 'and then ends';
};

subtest 'a fast shutdown' => sub {
    my ($nginx, undef, @responses) = full();

    $nginx->stop;
    ok !$nginx->pid, 'waits for nobody';
    is statuses(@responses), '0 0 0 0', 'and closes every connection';
};

subtest 'a fast shutdown of the workers alone' => sub {
    my ($nginx) = full();

    kill TERM => $nginx->workers;
    $nginx->wait_for_log(qr/exited with code 0/, 2);
    seats_are_free($nginx, 1, 'leaves the seat to their successors');
};

subtest 'worker_shutdown_timeout' => sub {
    my ($nginx, undef, @responses) =
        full(main => 'worker_shutdown_timeout 100ms;');

    $nginx->reload;
    is statuses(@responses), '0 0 0 0', 'closes those that run and wait';
    ok $nginx->wait_for_log(qr/exited with code 0/, 2), 'the workers end';
    seats_are_free($nginx, 1, 'and leave the seat');
};

done_testing;
