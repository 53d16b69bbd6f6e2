package APF::Kubernetes;

# Real etcd and kube-apiserver on loopback, which stop when the object goes.
#
#     my $cluster = APF::Kubernetes->start(tokens => { secret => ['bob'] });
#     my $nginx   = $cluster->front;
#
#     $cluster->admin(qw(create namespace shop));
#
#     my ($ok, $output) = kubectl(
#         { server => $nginx->address('tls'), cert => '/O=dev/CN=alice' },
#         qw(get pods))->finish;
#
# kubectl() needs no cluster. The first use installs the programs.

use v5.36;

use Carp       qw(croak);
use Exporter   qw(import);
use File::Temp qw(tempdir);
use IO::Socket::INET;
use JSON::PP qw(encode_json);

use APF::Certificate qw(authority certificate);
use APF::Front       qw(front_proxy_certificate start_front);
use APF::Loop        qw(free_address wait_until);
use APF::Process;
use APF::System qw(project_path write_file);

our @EXPORT_OK = qw(kubectl manifest);

my @PACKAGES      = qw(etcd kubernetes-client=1.34 kubernetes-server=1.34);
my $ADMIN         = '/O=system:masters/CN=admin';
my $START_SECONDS = 180;

sub _program ($name) {
    state $directory = do {
        open my $installer, '-|', project_path('tools/install-programs'),
            @PACKAGES
            or croak "cannot run install-programs: $!";
        chomp(my $line = <$installer> // q{});
        close $installer or croak "cannot install @PACKAGES";
        $line;
    };

    return "$directory/$name";
}

sub _scratch () {
    return tempdir('apf-XXXXXX', TMPDIR => 1, CLEANUP => 1);
}

# Starts kubectl with an empty cache, and returns its APF::Process. The caller
# has a server, which is an address for TLS or else a URL, and may have a token
# and a cert, which is a subject.
sub kubectl ($caller, @arguments) {
    my ($server, $subject, $token) = $caller->@{qw(server cert token)};
    my $stem = $subject && certificate($subject);

    return APF::Process->start(
        _program('kubectl'),
        '--kubeconfig=/dev/null',
        '--cache-dir=' . _scratch(),
        $server =~ m{://} ? "--server=$server"
        : (
            "--server=https://$server",
            '--certificate-authority=' . authority() . '.crt'
        ),
        $stem ? ("--client-certificate=$stem.crt", "--client-key=$stem.key")
        : (),
        $token ? "--token=$token" : (),
        @arguments
    );
}

# Returns the path of a file that holds the objects.
sub manifest (@objects) {
    return write_file(
        _scratch() . '/objects.json',
        encode_json({ apiVersion => 'v1', kind => 'List', items => \@objects })
    );
}

# Options: tokens, from each to its user and groups; flags, for kube-apiserver.
sub start ($class, %options) {
    my $self = bless { dir => _scratch(), address => free_address() }, $class;
    my $etcd = $self->_start_etcd;

    $self->_start_server($etcd, %options);

    wait_until(
        'kube-apiserver to be ready',
        sub {
            croak $_->output
                for grep { $_->has_exited } $self->@{qw(etcd server)};
            IO::Socket::INET->new($self->address)
                && ($self->_as_admin(qw(get --raw /readyz)))[0];
        },
        $START_SECONDS
    );

    return $self;
}

sub address ($self) {
    return $self->{address};
}

# An nginx with conf/kube-apiserver.conf. Takes the options of APF::Front.
sub front ($self, %options) {
    return start_front(server => $self->address, %options);
}

# Runs kubectl straight at the server. Returns its output, or dies with it.
sub admin ($self, @arguments) {
    my ($ok, $output) = $self->_as_admin(@arguments);

    return $ok ? $output : croak "kubectl @arguments: $output";
}

sub _as_admin ($self, @arguments) {
    return kubectl({ server => $self->address, cert => $ADMIN }, @arguments)
        ->finish;
}

sub _start_etcd ($self) {
    my ($clients, $peers) = map { 'http://' . free_address() } 1, 2;

    $self->{etcd} = APF::Process->start(
        _program('etcd'),
        "--data-dir=$self->{dir}/etcd",
        "--listen-client-urls=$clients",
        "--advertise-client-urls=$clients",
        "--listen-peer-urls=$peers",
        "--initial-advertise-peer-urls=$peers",
        "--initial-cluster=default=$peers",
    );

    return $clients;
}

sub _token_line ($token, $user, @groups) {
    return
        "$token,$user,$user"
        . (@groups ? ',"' . join(q{,}, @groups) . '"' : q{}) . "\n";
}

sub _start_server ($self, $etcd, %options) {
    my ($host, $port) = split /:/, $self->address;
    my $own    = certificate('/CN=localhost');
    my $signer = certificate('/CN=service accounts');
    my %tokens = ($options{tokens} // {})->%*;
    my $tokens = write_file("$self->{dir}/tokens.csv",
        join q{}, map { _token_line($_, $tokens{$_}->@*) } keys %tokens);

    $self->{server} = APF::Process->start(
        _program('kube-apiserver'),
        "--etcd-servers=$etcd",
        "--bind-address=$host",
        "--advertise-address=$host",
        "--secure-port=$port",
        '--endpoint-reconciler-type=none',
        '--service-cluster-ip-range=10.0.0.0/24',
        '--kubelet-preferred-address-types=InternalIP',
        "--tls-cert-file=$own.crt",
        "--tls-private-key-file=$own.key",
        '--authorization-mode=RBAC',
        '--client-ca-file=' . authority() . '.crt',
        "--token-auth-file=$tokens",
        '--service-account-issuer=https://localhost',
        "--service-account-key-file=$signer.crt",
        "--service-account-signing-key-file=$signer.key",
        '--requestheader-client-ca-file=' . front_proxy_certificate() . '.crt',
        '--requestheader-allowed-names=front-proxy-client',
        '--requestheader-username-headers=X-Remote-User',
        '--requestheader-group-headers=X-Remote-Group',
        '--requestheader-extra-headers-prefix=X-Remote-Extra-',

        # No controller runs, so a namespace has no default account for pods.
        '--disable-admission-plugins=ServiceAccount',
        ($options{flags} // [])->@*,
    );

    return;
}

1;
