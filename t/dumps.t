# Kubernetes' three dumps, and the log format in conf/.

use v5.36;
use lib 't/lib';
use APF::Test;

use URI::Escape qw(uri_escape uri_unescape);

my $KEY = 'a-secret-key';

my ($nginx, $backend) = start(
    http => <<~'END',
        apf_zone api seats=4 {
            apf_priority_level catch-all shares=1;
            apf_priority_level sharded shares=1 queues=4 hand_size=1;
            apf_priority_level strict shares=1 reject;
            apf_priority_level keyed shares=1;

            apf_flowschema spaces level=sharded path=/api/* flow=namespace;
            apf_flowschema strict level=strict path=/strict flow=user;
            apf_flowschema keyed level=keyed path=/keyed flow=$arg_key;
        }
        apf api;
        apf_user $user;
        map $uri $user { ~^/as/((?s).*) $1; default $arg_user; }

        include {{project}}/conf/log-format.conf;
        access_log apf.log apf;
        END
    server => 'location /debug/api_priority_and_fairness/ { apf_admin api; }'
);

sub text_of ($dump) {
    return $nginx->request("/debug/api_priority_and_fairness/$dump")->body;
}

# The rows of one level, each as a hash.
sub rows_of ($dump, $level) {
    my ($head, @rows) = map { [ split /, +/, $_, -1 ] } split /\n/,
        text_of($dump);

    BAIL_OUT("a row of $dump is ragged") if grep { @$_ != @$head } @rows;

    return map { row($head, $_) } grep { $_->[0] eq $level } @rows;
}

sub row ($head, $cells) {
    return { map { $head->[$_] => $cells->[$_] } keys @$head };
}

sub cells ($dump, $level, @columns) {
    return [ map { join q{|}, $_->@{@columns} } rows_of($dump, $level) ];
}

my $DETAILS = 'dump_requests?includeRequestDetails=1';
my $PODS    = '/api/v1/namespaces/shop/pods';

$nginx->running("$PODS/web/status?user=alice", method => 'PUT');
$nginx->queued("$PODS?user=$_") for qw(bob carol);
$nginx->running($_) for '/strict', '/healthz', "/keyed?key=$KEY";
$nginx->request('/strict')->status;

subtest 'the headings' => sub {
    my $requests =
          'PriorityLevelName, FlowSchemaName, QueueIndex, RequestIndexInQueue, '
        . 'FlowDistingsher, ArriveTime, InitialSeats, FinalSeats, '
        . 'AdditionalLatency, StartTime';

    my %headings = (
        dump_priority_levels => 'PriorityLevelName, ActiveQueues, IsIdle, '
            . 'IsQuiescing, WaitingRequests, ExecutingRequests, '
            . 'DispatchedRequests, RejectedRequests, TimedoutRequests, '
            . 'CancelledRequests',
        dump_queues => 'PriorityLevelName, Index, PendingRequests, '
            . 'ExecutingRequests, SeatsInUse, NextDispatchR, InitialSeatsSum, '
            . 'MaxSeatsSum, TotalWorkSum',
        dump_requests => $requests,
        $DETAILS      => "$requests, UserName, Verb, APIPath, Namespace, Name, "
            . 'APIVersion, Resource, SubResource',
    );

    is text_of($_) =~ s/\n.*//sr =~ s/ +/ /gr, $headings{$_}, $_
        for sort keys %headings;
    like text_of('dump_queues'),
        qr/\APriorityLevelName, Index,  P.*^sharded, {11}0, {6}\d/ms,
        'columns are padded';
};

subtest 'dump_priority_levels' => sub {
    my %expected = (
        'catch-all' => '0|true|0|0|0|0',
        exempt      => '0|false|0|1|1|0',
        sharded     => '1|false|2|1|1|0',
        strict      => '0|false|0|1|1|1',
    );

    is_deeply cells(
        'dump_priority_levels', $_,
        qw(ActiveQueues IsIdle WaitingRequests ExecutingRequests),
        qw(DispatchedRequests RejectedRequests)
        ),
        [ $expected{$_} ], $_
        for sort keys %expected;
};

subtest 'dump_queues' => sub {
    my ($shard) = cells('dump_requests', 'sharded', 'QueueIndex')->@*;
    my @columns =
        qw(Index PendingRequests ExecutingRequests SeatsInUse InitialSeatsSum);

    is_deeply cells('dump_queues', 'sharded', @columns),
        [ map { $_ == $shard ? "$_|2|1|1|2" : "$_|0|0|0|0" } 0 .. 3 ],
        'every shard is listed';
    is_deeply cells('dump_queues', 'keyed', @columns), ['0|0|1|1|0'],
        q{and a flow's queue while it has requests};
    is_deeply cells('dump_queues', $_, @columns), [], "$_ has none"
        for qw(catch-all strict exempt);
};

subtest 'dump_requests' => sub {
    is_deeply cells(
        $DETAILS,
        'sharded',
        qw(FlowSchemaName RequestIndexInQueue FlowDistingsher UserName Verb),
        qw(APIPath Namespace Name APIVersion Resource SubResource)
        ),
        [
        "spaces|0|shop|bob|list|$PODS|shop||v1|pods|",
        "spaces|1|shop|carol|list|$PODS|shop||v1|pods|",
        "spaces|-1|shop|alice|update|$PODS/web/status|shop|web|v1|pods|status",
        ],
        'waiters in order, then those that run';
    is_deeply cells($DETAILS, 'strict', qw(QueueIndex FlowDistingsher Verb)),
        ['-1|system:anonymous|get'], 'a level with no queues';

    my ($waiter, undef, $runner) = rows_of('dump_requests', 'sharded');
    my (undef, $seconds) = run('date', '+%s', '-d', $runner->{StartTime});

    is $waiter->{StartTime}, '0001-01-01T00:00:00Z', 'a waiter has not started';
    cmp_ok $waiter->{ArriveTime}, 'gt', $runner->{StartTime}, 'and came later';
    ok $seconds >= $^T && $seconds <= time + 1, 'times are of the wall clock';
};

my $HOSTILE = qq{<b>"a",'b'\\\r\nexempt, 1%41 \e[2J\xc3\xa9\xff };

$nginx->running('/anonymous');
$nginx->queued('/as/' . uri_escape($HOSTILE));
$nginx->queued('/as/' . '%C3%A9' x 1000);

subtest q{callers' text} => sub {
    my %rows = map { uri_unescape($_->{FlowDistingsher}) => $_ }
        rows_of($DETAILS, 'catch-all');

    is_deeply [ sort keys %rows ], [ '127.0.0.1', $HOSTILE, "\xc3\xa9" x 52 ],
        'each flow is one cell: an address, a name, a long name cut short';
    is uri_unescape($rows{$HOSTILE}{UserName}), $HOSTILE, 'and so is the user';
    is uri_unescape($rows{$HOSTILE}{APIPath}),  "/as/$HOSTILE", 'and the path';
    unlike text_of($DETAILS), qr/["\r\e\xff]/, 'nothing harmful is left raw';
};

my ($digest) = cells($DETAILS, 'keyed', 'FlowDistingsher')->@*;

unlike text_of($DETAILS), qr/$KEY/, 'a flow made from a variable is not shown';

$backend->serve;
wait_until('the dump to empty', sub { text_of('dump_requests') =~ /\A.*\n\z/ });
$nginx->stop('QUIT');

my $log       = read_file($nginx->dir . '/apf.log');
my @entries   = map  { JSON::PP->new->decode($_) } split /\n/, $log;
my ($keyed)   = grep { $_->{path} eq '/keyed' } @entries;
my ($refused) = grep { $_->{status} == 429 } @entries;

is $keyed->{flow}, $digest, 'its digest is the one in the log';
unlike $log, qr/$KEY/, 'which does not show it either';
is "@$refused{qw(apf_status reason schema level flow)}",
    'REJECTED concurrency-limit strict strict system:anonymous',
    'the log explains a refusal';

done_testing;
