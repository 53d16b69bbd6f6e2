package APF::Load;

# Clients that keep asking, and a backend that takes its time, for as long as
# the test waits for anything. nginx must send the backend the headers
# "Worker: $pid" and "Seats: $apf_seats".

use v5.36;

use Carp       qw(croak);
use List::Util qw(max sum0);

use APF::Loop   qw(now wait_until watch);
use APF::System qw(read_file);
use APF::Usage  qw(descriptors);

my $CLIENTS   = 96;
my $ADDRESSES = 50;

# Clients choose among the paths. Those that choose "/leaving" soon hang up.
sub start ($class, $nginx, @paths) {
    ## no critic (RequireBriefOpen)
    open my $always_ready, '<', '/dev/null' or croak "no /dev/null: $!";

    my $self = bless {
        nginx => $nginx,
        paths => \@paths,
        clock => $always_ready,
        peak  => 0,
        map { $_ => {} } qw(calls jobs dead outcomes),
    }, $class;

    $nginx->backend->serve(sub ($exchange) {
        $self->_start_job($exchange);
    });
    watch($always_ready, $self);

    return $self;
}

# The most seats that the backend had at once from living workers.
sub peak ($self) {
    return $self->{peak};
}

# How often each path had each status, or else "left" or "killed".
sub outcomes ($self) {
    return $self->{outcomes};
}

sub wait_for_calls ($self, $count) {
    my $goal = ($self->{ended} // 0) + $count;

    return wait_until("$count answers", sub { ($self->{ended} // 0) >= $goal });
}

# Writes off the clients and jobs of a stopped worker that is about to die.
sub write_off ($self, $pid) {
    my %inodes = map { /^socket:\[(\d+)/ ? ($1 => 1) : () } descriptors($pid);

    for my $line (split /\n/, read_file("/proc/$pid/net/tcp")) {
        my ($peer, $inode) = (split q{ }, $line)[ 2, 9 ];

        $self->{calls}{$peer}{doomed} = 1
            if $inodes{$inode} && $self->{calls}{$peer};
    }

    $self->{dead}{$pid} = 1;

    return;
}

sub finish ($self) {
    $self->{finishing} = 1;
    wait_until('the last answer', sub { !$self->{calls}->%* });

    return $self;
}

sub wants_to_write ($self) {
    return 0;
}

sub on_ready ($self) {
    my ($calls, $jobs, $now) = ($self->@{qw(calls jobs)}, now());

    (delete $jobs->{$_})->{exchange}->respond
        for grep { $jobs->{$_}{due} < $now } keys %$jobs;

    for my $key (keys %$calls) {
        my $outcome = _outcome($calls->{$key}, $now) // next;
        my $call    = delete $calls->{$key};

        $call->{response}->abort;
        $self->{outcomes}{ $call->{path} }{$outcome}++;
        $self->{ended}++;
    }

    $self->_start_call while !$self->{finishing} && keys %$calls < $CLIENTS;

    return;
}

sub _outcome ($call, $now) {
    my $response = $call->{response};

    return $response->status                     if $response->is_complete;
    return $call->{doomed} ? 'killed' : 'broken' if $response->is_over;
    return 'left' if $call->{path} eq '/leaving' && $now > $call->{patience};
    return;
}

sub _start_call ($self) {
    my $path     = $self->{paths}[ rand $self->{paths}->@* ];
    my $response = $self->{nginx}
        ->request($path, from => '127.0.1.' . (1 + int rand $ADDRESSES));
    my $socket = $response->client->{socket};

    # As /proc/net/tcp spells it.
    my $key = sprintf '%08X:%04X', unpack('L', $socket->sockaddr),
        $socket->sockport;

    $self->{calls}{$key} =
        { path => $path, response => $response, patience => now() + rand 0.05 };

    return;
}

# A few jobs are slow, so that old workers have to drain.
sub _start_job ($self, $exchange) {
    my $jobs = $self->{jobs};

    $jobs->{$exchange} = {
        exchange => $exchange,
        worker   => $exchange->header('Worker'),
        seats    => $exchange->header('Seats'),
        due      => now() + (rand() < 0.01 ? 0.4 : rand 0.01),
    };

    $self->{peak} = max $self->{peak},
        sum0 map { $_->{seats} }
        grep { !$self->{dead}{ $_->{worker} } } values %$jobs;

    return;
}

1;
