# deploy/reloading.yaml, with its ConfigMap on a volume like the kubelet's.

use v5.36;
use lib 't/lib';
use APF::Test;

use File::Path qw(remove_tree);
use File::Temp qw(tempdir);
use List::Util qw(none);

use APF::Recipe qw(objects);

my $SCRIPT = 'deploy/image/reload-on-change';
my $EXPORT = '/orders/exports/1';
my $NOTICE = qr/reload-on-change: .* has changed/;
my $POLICY = (objects('reloading'))[0]{data}{'policy.conf'};

local $ENV{RELOAD_POLL_SECONDS} = 0.02;

package Watched {
    use parent -norequire, 'APF::Nginx';

    sub command ($self) {
        return $self->{prefix}->@*, $self->SUPER::command;
    }
}

# The kubelet's steps: a new hidden directory, the swap of "..data", links for
# new keys, and only then the removal of the links of dropped ones.
sub project ($volume, $files, $before_cleaning = sub { }) {
    state $generation = 0;

    my $old = readlink "$volume/..data";
    my $new = '..' . ++$generation;

    write_file("$volume/$new/$_", $files->{$_}) for keys %$files;
    symlink $new, "$volume/..data_tmp";
    rename "$volume/..data_tmp", "$volume/..data";
    symlink "..data/$_", "$volume/$_" for keys %$files;
    $before_cleaning->();
    unlink grep { !-e } glob "$volume/*";
    remove_tree("$volume/$old") if $old;

    return;
}

sub start_pod (@shell) {
    my $volume = tempdir('apf-XXXXXX', TMPDIR => 1, CLEANUP => 1);

    my ($config, $deployment) = objects(
        'reloading',
        '/etc/nginx/apf'           => $volume,
        'pid /tmp/nginx.pid;'      => q{},
        'error_log stderr notice;' => q{},
        'listen 8080;'             => 'listen {{address:http}};',
        'orders:8000'              => '{{backend}}',
    );
    my ($program, $directory) =
        $deployment->{spec}{template}{spec}{containers}[0]{command}->@*;
    my $nginx = Watched->new(config => $config->{data}{'nginx.conf'});

    project($volume, { 'policy.conf' => $POLICY });
    $nginx->{prefix} = [ @shell, "deploy/image/$program", $directory ];

    return ($nginx->start, $volume);
}

sub reloads ($nginx, $change) {
    my %old = map { $_ => 1 } $nginx->workers;

    $change->();

    return wait_until(
        'new workers',
        sub {
            $nginx->workers && none { $old{$_} } $nginx->workers;
        }
    );
}

sub level ($nginx) {
    state $count = 0;

    my $target = "$EXPORT?" . ++$count;

    $nginx->backend->serve;
    $nginx->request($target)->wait_for_end;

    return $nginx->logged($target)->{apf_priority_level};
}

sub policy ($old, $new) {
    return { 'policy.conf' => $POLICY =~ s/\Q$old\E/$new/gr };
}

# Debian's shell and tools, then Alpine's.
for my $shell (['sh'], [qw(busybox sh)]) {
    subtest "under @$shell" => sub {
        my ($nginx, $volume) = start_pod(@$shell);

        $nginx->allow(qr/\[emerg\].*policy[.]conf/);
        unlike $nginx->error_log, qr/\[warn\]/, 'it starts with no warning';
        $nginx->running($EXPORT) for 1 .. 3;

        my $waiter = $nginx->queued($EXPORT);

        reloads($nginx,
            sub { project($volume, policy('shares=15', 'shares=85')) });
        ok $nginx->backend->wait_for_held(4), 'more shares start a waiter';
        $nginx->drain;
        is $waiter->status, 200, 'which is served';

        project($volume, policy('limit=0%', 'limit=lots'));
        ok $nginx->wait_for_log(qr/\[emerg\].*lots.*policy[.]conf:2/),
            'a bad policy is logged with its line';
        is level($nginx), 'batch', 'and the old one runs on';

        my $bulk = policy('batch', 'bulk');

        reloads($nginx, sub { project($volume, $bulk) });
        is level($nginx),              'bulk', 'a good one follows it';
        is $nginx->count_log($NOTICE), 3,      'each change is one reload';

        reloads(
            $nginx,
            sub {
                project(
                    $volume,
                    { 'policy-2.conf' => $POLICY },
                    sub { $nginx->wait_for_log(qr/\[emerg\]/, 2) }
                );
            }
        );
        is level($nginx), 'batch', 'a look in mid-change is made good';

        my $pid = $nginx->pid;
        my ($watcher) =
            grep { (readlink("/proc/$_/exe") // 'nginx') !~ /nginx/ }
            split q{ },
            read_file("/proc/$pid/task/$pid/children");

        ok -e "/proc/$watcher/exe", 'the watcher is nginx\'s child';
        $nginx->stop('QUIT');
        ok wait_until('the watcher to end', sub { !-e "/proc/$watcher/exe" }),
            'and ends with it';
    };
}

subtest 'mistakes in the command' => sub {
    for my $case (
        [ [$SCRIPT],                     qr/usage/ ],
        [ [ $SCRIPT, 't/none', 'true' ], qr{"t/none" is not a directory} ],
        [
            [ qw(env RELOAD_POLL_SECONDS=soon), $SCRIPT, 'deploy', 'true' ],
            qr/must be a number, not "soon"/
        ],
        )
    {
        my ($ok, $output) = run($case->[0]->@*);

        ok !$ok, "@{ $case->[0] } fails";
        like $output, $case->[1], 'and says why';
    }
};

done_testing;
