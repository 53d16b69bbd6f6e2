package Bench::KubeGate;

# kube-apiserver as a gate: its own flow control guards a Bench::Service, which
# it takes for an aggregated API. A tenant's name is its token and its user.

use v5.36;

use Exporter qw(import);

use APF::Kubernetes qw(manifest);
use APF::Loop       qw(wait_until);
use Bench::Events   qw(serve_until);
use Bench::Report   qw(check);
use Bench::Service;

our @EXPORT_OK = qw(kube_gate);

my $FLOWCONTROL = 'flowcontrol.apiserver.k8s.io/v1';

# Beside the 245 shares of the built-in levels, 21 come to 8 of 100 seats.
my $SHARES = 21;
my $SEATS  = 8;
my @FLAGS  = qw(--max-requests-inflight=80 --max-mutating-requests-inflight=20
    --authorization-mode=AlwaysAllow);

# Each level has a name, users, and its lendable and borrowing percentages.
sub kube_gate (@levels) {
    my $service = Bench::Service->new(tls => 1);
    my $cluster = APF::Kubernetes->start(
        tokens => { map { $_ => [$_] } map { $_->{users}->@* } @levels },
        flags  => \@FLAGS
    );

    wait_until('the default namespace',
        sub { $cluster->admin(qw(get namespaces)) =~ /^default /m });
    $cluster->admin(qw(create -f),
        manifest(_api($service), map { (_level($_), _schema($_)) } @levels));
    _wait_for_api($cluster);
    _check_seats($cluster, $_->{name}) for @levels;

    return {
        address => $cluster->address,
        tls     => 1,
        refusal => 429,
        service => $service,
        servers => $cluster,
    };
}

sub _object ($version, $kind, $name, %spec) {
    return {
        apiVersion => $version,
        kind       => $kind,
        metadata   => { name => $name },
        spec       => \%spec
    };
}

sub _api ($service) {
    my ($host, $port) = split /:/, $service->address;

    return _object(
        qw(v1 Service bench),
        type         => 'ExternalName',
        externalName => $host
        ),
        _object(
        qw(apiregistration.k8s.io/v1 APIService v1.bench.example),
        group   => 'bench.example',
        version => 'v1',
        service =>
            { namespace => 'default', name => 'bench', port => 0 + $port },
        insecureSkipTLSVerify => \1,
        groupPriorityMinimum  => 1,
        versionPriority       => 1,
        );
}

sub _level ($level) {
    my %queuing = (queues => 64, handSize => 8, queueLengthLimit => 50);

    return _object(
        $FLOWCONTROL,
        'PriorityLevelConfiguration',
        $level->{name},
        type    => 'Limited',
        limited => {
            nominalConcurrencyShares => $SHARES,
            lendablePercent          => $level->{lendable}  // 0,
            borrowingLimitPercent    => $level->{borrowing} // 0,
            limitResponse => { type => 'Queue', queuing => \%queuing },
        }
    );
}

sub _schema ($level) {
    my %everything = map { $_ => [q{*}] } qw(verbs apiGroups resources);
    my @subjects =
        map { +{ kind => 'User', user => { name => $_ } } } $level->{users}->@*;

    return _object(
        $FLOWCONTROL,
        'FlowSchema',
        $level->{name},
        priorityLevelConfiguration => { name => $level->{name} },
        distinguisherMethod        => { type => 'ByUser' },
        rules                      => [ {
            subjects      => \@subjects,
            resourceRules => [ +{ %everything, clusterScope => \1 } ],
        } ],
    );
}

# The service must answer the server's probes meanwhile.
sub _wait_for_api ($cluster) {
    my @ask = (
        qw(get apiservice v1.bench.example -o),
        'jsonpath={.status.conditions[0].status}'
    );

    return serve_until('the aggregated API',
        sub { $cluster->admin(@ask) eq 'True' });
}

sub _check_seats ($cluster, $name) {
    my ($seats) = $cluster->admin(qw(get --raw /metrics)) =~
        /nominal_limit_seats\{priority_level="$name"\} (\d+)/;

    return check(($seats // 0) == $SEATS, "level $name lacks its $SEATS seats");
}

1;
