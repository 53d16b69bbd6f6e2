package APF::Certificate;

# Certificates from a throw-away authority, made once for each test file.

use v5.36;

use Carp       qw(croak);
use Exporter   qw(import);
use File::Temp qw(tempdir);

use APF::System qw(run);

our @EXPORT_OK = qw(authority certificate);

# Each returns a stem, to which ".crt" and ".key" are added.

sub authority () {
    return _issue('/CN=Test authority');
}

# The subject is in openssl's form: "/O=developers/CN=alice". With self_signed,
# nginx cannot verify the certificate.
sub certificate ($subject, %options) {
    return _issue($subject) if $options{self_signed};

    my $authority = authority();

    return _issue(
        $subject, '-CA', "$authority.crt", '-CAkey', "$authority.key",
        -addext => 'basicConstraints=CA:FALSE',
        -addext => 'subjectAltName=DNS:localhost,IP:127.0.0.1'
    );
}

sub _issue ($subject, @arguments) {
    state $directory = tempdir(CLEANUP => 1);
    state %stems;

    my $key = "$subject @arguments";

    return $stems{$key} if $stems{$key};

    my $stem = "$directory/" . keys %stems;

    my ($ok, $output) = run(
        qw(openssl req -x509 -utf8 -days 2 -noenc),
        qw(-newkey ec -pkeyopt ec_paramgen_curve:P-256),
        -subj   => $subject,
        -keyout => "$stem.key",
        -out    => "$stem.crt",
        @arguments
    );

    croak $output if !$ok;

    return $stems{$key} = $stem;
}

1;
