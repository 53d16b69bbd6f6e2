package APF::Fleet;

# Replicas in front of one backend that takes its time, and clients that keep
# asking for as long as the test waits for anything.

use v5.36;

use Carp        qw(croak);
use Exporter    qw(import);
use List::Util  qw(max);
use Time::HiRes ();

use APF::Backend;
use APF::Loop qw(now wait_until watch);
use APF::Metrics;
use APF::Nginx;

our @EXPORT_OK = qw(gauge wait_for_gauge wait_for_link);

my $SERVICE_SECONDS = 0.2;

sub gauge ($nginx, $name) {
    return APF::Metrics->scrape($nginx)->sum($name);
}

sub link_state ($nginx) {
    my ($sample) =
        grep { $_->{value} }
        APF::Metrics->scrape($nginx)->samples('fleet_link');

    return $sample->{labels}{state};
}

sub wait_for_gauge ($nginx, $name, $value) {
    return wait_until("$name to be $value",
        sub { _pause() && gauge($nginx, $name) == $value });
}

sub wait_for_link ($nginx, $state) {
    return wait_until("the link to be $state",
        sub { _pause() && link_state($nginx) eq $state });
}

# Keeps the scrapes from using up the ports.
sub _pause () {
    my $end = now() + 0.02;

    return wait_until('a moment', sub { now() > $end });
}

sub new ($class, $redis) {
    my $self = bless {
        redis    => $redis,
        backend  => APF::Backend->new,
        peak     => 0,
        failures => 0,
        map { $_ => {} } qw(jobs clients),
    }, $class;

    $self->{backend}->serve(sub ($exchange) {
        $self->{jobs}{$exchange} =
            [ $exchange, now() + $SERVICE_SECONDS * (0.5 + rand) ];
        $self->{peak} = max $self->{peak}, $self->busy;
    });

    ## no critic (RequireBriefOpen)
    open $self->{clock}, '<', '/dev/null' or croak "no /dev/null: $!";
    watch($self->{clock}, $self);

    return $self;
}

sub add ($self, $clients) {
    my $nginx = APF::Nginx->new(
        backend   => $self->{backend},
        workers   => 2,
        log_level => 'notice',
        http      => <<~"END",
            apf_zone api seats=60 max_wait=60s {
                apf_fleet @{[ $self->{redis}->address ]} replicas=3;
                apf_priority_level catch-all lendable=100% queue_length=200;
                apf_priority_level idle lendable=100%;
                apf_flowschema idle level=idle path=/idle;
            }
            apf api;
            END
        server => 'location = /metrics { apf_metrics; }'
    )->start;

    $self->load($nginx, $clients);

    return $nginx;
}

sub load ($self, $nginx, $clients) {
    $self->{clients}{$nginx} //= { nginx => $nginx, calls => [] };
    $self->{clients}{$nginx}{count} = $clients;

    return;
}

sub kill_replica ($self, $nginx) {
    my @processes = ($nginx->pid, $nginx->workers);

    delete $self->{clients}{$nginx};
    kill KILL => @processes;

    return $nginx->stop;
}

# Returns once the replica's clients have all been answered.
sub quiet ($self, $nginx) {
    $self->load($nginx, 0);

    return wait_until('the last answer',
        sub { !$self->{clients}{$nginx}{calls}->@* });
}

sub finish ($self) {
    my @replicas = map { $_->{nginx} } values $self->{clients}->%*;

    $self->load($_, 0) for @replicas;
    $self->quiet($_)   for @replicas;

    return;
}

sub busy ($self) {
    return scalar $self->{backend}->held;
}

# The most that the backend has had since the last call.
sub take_peak ($self) {
    (my $peak, $self->{peak}) = ($self->{peak}, $self->busy);

    return $peak;
}

# Requests to living replicas that got anything but a whole 200.
sub failures ($self) {
    return $self->{failures};
}

sub wait_for_calls ($self, $count) {
    my $goal = $self->{backend}->count + $count;

    return wait_until("$count calls", sub { $self->{backend}->count >= $goal });
}

sub wants_to_write ($self) {
    return 0;
}

sub on_ready ($self) {
    my ($jobs, $now) = ($self->{jobs}, now());
    my %is_held = map { $_ => 1 } $self->{backend}->held;

    for my $key (grep { $jobs->{$_}[1] < $now } keys %$jobs) {
        my ($exchange) = (delete $jobs->{$key})->@*;

        $exchange->respond if $is_held{$key};
    }

    for my $clients (values $self->{clients}->%*) {
        my $calls = $clients->{calls};

        $self->{failures} +=
            grep { $_->is_over && !($_->is_complete && $_->status == 200) }
            @$calls;
        @$calls = grep { !$_->is_over } @$calls;
        push @$calls, $clients->{nginx}->request('/')
            while @$calls < $clients->{count};
    }

    # The clock is always ready, and other tests need the processor too.
    return Time::HiRes::sleep(0.001);
}

1;
