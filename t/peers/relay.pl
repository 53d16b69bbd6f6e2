# A PSGI application that does what relay.php does.

use v5.36;

use IO::Socket::INET;

sub relay ($env, $responder) {
    my $backend = IO::Socket::INET->new($ENV{BACKEND});
    my $length  = $env->{CONTENT_LENGTH} || 0;
    my ($body, @fields) = (q{});

    while (length $body < $length) {
        $env->{'psgi.input'}->read(my $piece, $length - length $body) or return;
        $body .= $piece;
    }

    print {$backend} "$env->{REQUEST_METHOD} $env->{REQUEST_URI} HTTP/1.0\r\n",
        "Content-Length: $length\r\n\r\n$body";

    my ($status) = (readline($backend) // return) =~ / (\d+)/;

    while (readline($backend) =~ /^(.+?): (.*)\r/) {
        push @fields, $1, $2;
    }

    my $writer = $responder->([ $status, \@fields ]);

    while (my $line = readline $backend) {
        $writer->write($line);
    }

    return $writer->close;
}

sub ($env) {
    return sub ($responder) { relay($env, $responder) };
};
