# A dry run lets everything through, and says what would have happened.

use v5.36;
use lib 't/lib';
use APF::Test;

sub dry_run ($level) {
    return start(http => <<~"END");
        apf_zone api seats=1 { apf_priority_level catch-all $level; }
        apf api;
        apf_dry_run on;
        END
}

sub outcome ($nginx, $target) {
    return join q{ },
        grep { length }
        $nginx->logged($target)->@{qw(status apf_status apf_reason)};
}

subtest 'a level that queues' => sub {
    my ($nginx, $backend) = dry_run('queue_length=1');

    my @held = map { scalar $nginx->running("/$_") } 1 .. 3;

    is $backend->peak, 3, 'nothing is held back';
    $_->respond for @held;
    is outcome($nginx, '/1'), '200 PASSED',          'one has the seat';
    is outcome($nginx, '/2'), '200 DELAYED_DRY_RUN', 'one would wait';
    is outcome($nginx, '/3'), '200 REJECTED_DRY_RUN queue-full',
        'one would be refused';
    like $nginx->error_log, qr/apf queued request, dry run: level/,
        'the wait is logged';
    like $nginx->error_log, qr/apf rejected request, dry run: queue full/,
        'and the refusal';

    $nginx->running('/4')->respond;
    is outcome($nginx, '/4'), '200 PASSED', 'nothing is left behind';
};

subtest 'a level that rejects' => sub {
    my ($nginx) = dry_run('reject');

    $nginx->running('/holder');

    my ($exchange, $response) = $nginx->running('/over');

    $exchange->respond;
    is outcome($nginx, '/over'), '200 REJECTED_DRY_RUN concurrency-limit',
        'the request is served';
    is $response->header('Retry-After'), undef, 'with no Retry-After';
};

subtest 'a request that would have waited ends before the holder' => sub {
    my ($nginx) = dry_run('queue_length=1');

    $nginx->running('/holder');

    for my $target ('/1', '/2') {
        $nginx->running($target)->respond;
        is outcome($nginx, $target), '200 DELAYED_DRY_RUN',
            'and leaves the queue';
    }
};

done_testing;
