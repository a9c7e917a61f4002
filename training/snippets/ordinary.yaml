# Model-written and model-labelled. Ordinary code, for which every question's answer is no.

- absent:
    - total = sum(line.price * line.quantity for line in lines)
    - '}'
    - |-
      def get_absolute_url(self):
          return reverse("article", args=[self.slug])
    - |-
      for (int i = 0; i < count; i++) {
          buffer[i] = source[offset + i];
      }
    - '#include <stdio.h>'
    - |-
      guard let image = UIImage(named: name) else {
          return placeholder
      }
    - |-
      def area(shape: Shape): Double = shape match {
        case Circle(r) => math.Pi * r * r
      }
    - |-
      defp normalize(text) do
        text |> String.trim() |> String.downcase()
      end
    - // Keep the list sorted so that lookups can use a binary search.
    - |-
      "libssl-dev",
      "zlib1g-dev",
    - local width = math.max(1, opts.width or 80)
    - |-
      return Scaffold(
        appBar: AppBar(title: Text(title)),
      );
    - |-
      package { "nginx":
        ensure => installed,
      }
    - |-
      std::vector<std::string> names;
      names.reserve(users.size());
