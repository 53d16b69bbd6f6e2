# A replica's link to its server: faults, passwords, clusters, names, workers.

use v5.36;
use lib 't/lib';
use APF::Test;

use APF::Fleet qw(gauge wait_for_gauge wait_for_link);
use APF::Redis;
use APF::Resolver;

my $FAULT = qr/gets no lease/;

sub zone ($fleet, $seats = 6) {
    $fleet &&= "apf_fleet $fleet replicas=2;";

    return "apf_zone api seats=$seats { $fleet } apf api;";
}

sub replica ($fleet, %options) {
    my ($nginx) = start(
        http   => zone($fleet) . (delete $options{more} // q{}),
        server => 'location = /metrics { apf_metrics; }',
        %options
    );

    return $nginx;
}

sub count ($redis, $pattern) {
    return ($redis->call(qw(INFO everything)) =~ $pattern)[0] // 0;
}

sub wait_for_more ($redis, $pattern) {
    my $goal = count($redis, $pattern) + 2;

    return wait_until("more of $pattern",
        sub { count($redis, $pattern) >= $goal });
}

sub wait_for_renewals ($redis) {
    return wait_for_more($redis, qr/cmdstat_pexpire:calls=(\d+)/);
}

subtest 'a server that is away, then slow' => sub {
    my $redis = APF::Redis->new;
    my $nginx = replica('unix:' . $redis->path, workers => 2);

    wait_for_link($nginx, 'down');
    $nginx->request('/') for 1 .. 3;
    $nginx->backend->wait_for_held(3);
    ok $nginx->queued('/fourth'), 'without a lease there are seats / replicas';

    $redis->start;
    wait_for_link($nginx, 'up');
    is $nginx->count_log(qr/$FAULT.* has 3 seats.*No such file/), 1,
        'the cause is logged';

    $redis->call(qw(SCRIPT FLUSH));
    wait_for_renewals($redis);
    is $nginx->count_log($FAULT), 1, 'a forgotten script is no fault';

    $redis->signal('STOP');
    wait_for_link($nginx, 'slow');
    like $nginx->error_log, qr/$FAULT.*no answer within 1000 ms/, 'silence is';
};

subtest 'passwords and users' => sub {
    my $redis = APF::Redis->new->start;
    my ($rules) =
        read_file('docs/fleet.md') =~ /^ACL SETUSER nginx on \S+ (.*)/m;

    $redis->call(qw(ACL SETUSER nginx on), '>open sesame', split q{ }, $rules);
    $redis->call(qw(ACL SETUSER idle on nopass));
    $redis->call(qw(CONFIG SET requirepass hunter2));
    local $ENV{REDISCLI_AUTH} = 'hunter2';

    my $at    = $redis->address;
    my $nginx = replica("$at password_file=pw", files => { pw => 'sesame' });

    wait_for_link($nginx, 'denied');
    wait_for_more($redis, qr/errorstat_WRONGPASS:count=(\d+)/);
    is $nginx->count_log(qr/$FAULT.*WRONGPASS/), 1, 'a fault is logged once';

    $nginx->reload(files => { pw => "hunter2\n" });
    ok wait_for_link($nginx, 'up'), 'a reload reads the password anew';

    $nginx->reload(http => zone($at));
    ok $nginx->wait_for_log(qr/$FAULT.*NOAUTH/), 'no password';

    $nginx->reload(http => zone("$at user=idle"));
    ok $nginx->wait_for_log(qr/$FAULT.*NOPERM/), 'a user without rights';

    $nginx->reload(
        http  => zone(qq{$at user=nginx password_file="pw"}),
        files => { pw => "\xEF\xBB\xBFopen sesame \r\n\r\n" }
    );
    ok wait_for_link($nginx, 'up'),
        "the manual's user, and a file from Windows";

    $redis->start('--rename-command', 'AUTH', q{});
    $nginx->wait_for_log(qr/$FAULT.*unknown command/);
    unlike $nginx->error_log, qr/sesame|hunter/, 'no password is logged';
};

subtest 'keys' => sub {
    my $redis = APF::Redis->new->start;

    $redis->call(qw(HSET api colour red));

    my $nginx = replica($redis->address);

    wait_for_link($nginx, 'refused');
    like $nginx->error_log, qr/$FAULT.*holds other data/, 'a key in use';
    is $redis->call(qw(HGETALL api)), "colour\nred", 'is left alone';

    $nginx->reload(http => zone($redis->address . ' key=other'));
    wait_for_link($nginx, 'up');
    cmp_ok $redis->call(qw(PTTL other)), '>', 0, 'its own key expires';
};

subtest 'something else at the address' => sub {
    my $nginx = replica('{{address:http}}');

    wait_for_link($nginx, 'refused');
    like $nginx->error_log, qr/$FAULT.*not that of Redis/, 'is named as such';
};

subtest 'a cluster' => sub {
    my @buses = map { free_address() =~ s/.*://r } 1 .. 2;
    my ($entry, $owner) = map {
        APF::Redis->new->start(qw(--cluster-enabled yes --cluster-port), $_)
    } @buses;

    $owner->call(qw(CLUSTER ADDSLOTSRANGE 0 16383));
    $entry->call(qw(CLUSTER MEET), split(/:/, $owner->address), $buses[1]);

    ok wait_for_link(replica($entry->address), 'up'), 'any node will do';
    like $owner->call(qw(INFO commandstats)), qr/cmdstat_hset/,
        'the owner of the key runs the script';
};

subtest 'a name that moves' => sub {
    my $dns    = APF::Resolver->new;
    my $old    = APF::Redis->new->start;
    my ($port) = $old->address =~ /:(\d+)/;
    my $new    = APF::Redis->new("127.0.0.2:$port")->start;
    my $nginx  = replica("localhost:$port",
        more => 'resolver ' . $dns->address . ' ipv6=off;');

    ok wait_for_link($nginx, 'up'), 'is looked up at load';

    $old->stop;
    ok $nginx->wait_for_log(qr/localhost could not be resolved/),
        'and again after a failure';

    $dns->answer('127.0.0.2');
    ok wait_for_renewals($new), 'until the new address is found';
    ok wait_for_link($nginx, 'up'), 'and the link is up again';
};

subtest 'workers' => sub {
    my $redis = APF::Redis->new->start;
    my $nginx = replica($redis->address, workers => 3);

    my $talker = sub {
        $nginx->wait_for_log(qr/has a lease/);
        return ($nginx->error_log =~ /(\d+)#\d+: .*has a lease/g)[-1];
    };
    my $links = sub { count($redis, qr/connected_clients:(\d+)/) - 1 };
    my $first = $talker->();

    is $links->(), 1, 'one talks';

    kill STOP => $first;
    ok wait_for_renewals($redis), 'another takes over from a stopped one';
    kill CONT => $first;
    ok wait_until('one link', sub { $links->() == 1 }), 'which then gives way';

    $nginx->kill_worker($_) for $nginx->workers;
    ok wait_for_renewals($redis), 'and from a dead one';

    my ($held, $response) = $nginx->running('/long');

    $nginx->reload;
    kill QUIT => $nginx->pid;
    wait_until('one worker',
        sub { !$nginx->workers && $nginx->draining_workers == 1 });
    ok wait_for_renewals($redis),
        'an old one that drains alone keeps the lease';
    is $redis->call(qw(HLEN api)), 1 + 1, 'all as one replica';

    $held->respond;
    is $response->status, 200, 'its request ends well';
    $nginx->stop('QUIT');
    is $redis->call(qw(HLEN api)), 1, 'and the last to go gives the seats back';
};

subtest 'reloads that add, change and remove the directive' => sub {
    my $redis = APF::Redis->new->start;
    my $nginx = replica(q{});

    is gauge($nginx, 'fleet_link'), undef, 'no fleet, no metrics of one';

    $nginx->reload(http => zone($redis->address));
    is gauge($nginx, 'zone_seats'), 3, 'added';

    $nginx->reload(http => zone($redis->address, 20));
    ok wait_for_gauge($nginx, fleet_lease_seats => 10), 'changed';

    $nginx->reload(http => zone(q{}, 20));
    is gauge($nginx, 'zone_seats'), 20, 'removed';
    ok wait_until('no link',
        sub { count($redis, qr/connected_clients:(\d+)/) == 1 }),
        'with its link';
};

done_testing;
