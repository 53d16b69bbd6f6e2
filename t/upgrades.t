# New code, or a new size, beside workers that still have the old.

use v5.36;
use lib 't/lib';
use APF::Seats  qw(seats_are_free);
use APF::System qw(module_path);
use APF::Test;

my $ZONE   = 'apf_zone api seats=1 {} apf api;';
my $AFRESH = qr/\[warn\].* apf zone "api" starts afresh/;

sub full () {
    my ($nginx, $backend) = start(workers => 2, http => $ZONE);

    $nginx->running('/holder');

    return ($nginx, $backend,
        map { $nginx->queued('/old', worker => $_) } $nginx->workers);
}

sub starts_afresh ($nginx, $backend, @waiters) {
    seats_are_free($nginx, 1, 'new workers have seats of their own');
    is $backend->count, 3, 'old workers keep their limit';
    $backend->serve;
    is $_->status, 200, 'and serve a waiter' for @waiters;

    return;
}

subtest 'a changed size' => sub {
    my ($nginx, @rest) = full();

    ok $nginx->reload(http => $ZONE =~ s/seats=1/seats=1 size=8m/r), 'reloads';
    starts_afresh($nginx, @rest);
    is $nginx->count_log($AFRESH), 1, 'the log warns of it';
};

subtest 'a module with another layout' => sub {
    plan skip_all => 'the module is linked in' if !module_path();

    my ($nginx, @rest) = full();

    local $ENV{TEST_APF_MODULE} = $ENV{TEST_APF_OTHER_LAYOUT}
        // 'build/t/other-layout/ngx_http_apf_module.so';

    ok $nginx->reload(http => $ZONE), 'loads';
    starts_afresh($nginx, @rest);
    is $nginx->count_log($AFRESH), 1, 'the log warns of it';
};

subtest 'the same layout from another file' => sub {
    plan skip_all => 'the module is linked in' if !module_path();

    my ($nginx, $backend, @waiters) = full();

    local $ENV{TEST_APF_MODULE} =
        write_file($nginx->dir . '/copy.so', read_file(module_path()));

    ok $nginx->reload(http => $ZONE), 'loads';
    like read_file("/proc/$_/maps"), qr/copy\.so/, 'into a new worker'
        for $nginx->workers;

    push @waiters, $nginx->queued('/new'), $nginx->queued('/new');
    $backend->serve;
    is $_->status, 200, 'old and new share the queue' for @waiters;
    is $nginx->count_log($AFRESH), 0, 'with no warning';
    seats_are_free($nginx, 1, 'and the seat');
};

# nginx upgrades only as a daemon, so these masters are not our children.
subtest 'a binary upgrade' => sub {
    my $nginx = APF::Nginx->new(
        http => $ZONE,
        main => 'env LD_PRELOAD; env ASAN_OPTIONS;'
    );

    my $dir    = $nginx->dir;
    my $master = sub ($file) {
        return eval { read_file("$dir/$file") =~ /(\d+)\n/ && $1 }
    };

    write_file("$dir/nginx.conf",
        read_file("$dir/nginx.conf") =~ s/daemon off;//r);
    ok((run($nginx->command))[0], 'nginx starts');

    my $old = wait_until('a master', sub { $master->('nginx.pid') });

    my $is_done = eval {
        $nginx->running('/holder');

        my $waiter = $nginx->queued('/old');

        kill USR2 => $old;
        wait_until('a new master',
            sub { ($master->('nginx.pid') || $old) != $old });
        kill QUIT => $old;
        $nginx->wait_for_log(qr/gracefully shutting down/);
        wait_until('a new worker', sub { $nginx->request('/-/pid')->body });

        starts_afresh($nginx, $nginx->backend, $waiter);
        1;
    };

    ok $is_done, 'the upgrade completes' or diag $@;

    my @files = qw(nginx.pid nginx.pid.oldbin);

    kill TERM => grep { $_ } map { $master->($_) } @files;
    wait_until(
        'both to stop',
        sub {
            !grep { -e "$dir/$_" } @files;
        }
    );
    unlike $nginx->error_log, $APF::Nginx::TROUBLE, 'with no trouble';
};

done_testing;
