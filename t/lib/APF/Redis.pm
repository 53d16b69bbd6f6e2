package APF::Redis;

# A redis-server on loopback and on a unix socket, which keeps nothing when it
# stops. TEST_REDIS_SERVER names another program, such as valkey-server.

use v5.36;

use Carp       qw(croak);
use File::Temp ();

use APF::Loop qw(free_address);
use APF::Process;
use APF::System qw(run);

sub new ($class, $address = free_address()) {
    return bless { address => $address, dir => File::Temp->newdir }, $class;
}

sub address ($self) {
    return $self->{address};
}

sub path ($self) {
    return "$self->{dir}/socket";
}

sub start ($self, @options) {
    my ($host, $port) = split /:/, $self->address;

    $self->stop;
    $self->{process} = APF::Process->start(
        $ENV{TEST_REDIS_SERVER} // 'redis-server',
        '--bind'       => $host,
        '--port'       => $port,
        '--unixsocket' => $self->path,
        '--dir'        => "$self->{dir}",
        '--save'       => q{},
        @options
    );
    $self->{process}->prints(qr/ready to accept connections/i)
        or croak $self->{process}->output;

    return $self;
}

sub stop ($self) {
    delete $self->{process};

    return $self;
}

sub signal ($self, $signal) {
    return kill $signal => $self->{process}{pid};
}

sub call ($self, @words) {
    return (run('redis-cli', '-s', $self->path, @words))[1] =~ s/\s+\z//r;
}

1;
