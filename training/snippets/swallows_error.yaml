# Model-written and model-labelled. Training snippets for "Does the code silently ignore an error?"

- present:
    - |-
      except Exception:
          pass
  absent:
    - |-
      except Exception:
          logger.exception("Could not sync the calendar")
    - |-
      except Exception as error:
          raise SyncError(account) from error

- present:
    - |-
      except:
          pass
  absent:
    - |-
      except:
          connection.rollback()
          raise

- present:
    - |-
      except OSError:
          pass
  absent:
    - |-
      except OSError as error:
          print(f"Cannot open {path}: {error}", file=sys.stderr)
          sys.exit(1)

- present:
    - |-
      except (KeyError, TypeError):
          pass
  absent:
    - |-
      except (KeyError, TypeError):
          return HttpResponseBadRequest("Malformed payload")

- present:
    - |-
      except Coupon.DoesNotExist:
          pass
  absent:
    - |-
      except Coupon.DoesNotExist:
          coupon = Coupon.objects.create(code=code)
    - |-
      except Coupon.DoesNotExist:
          messages.error(request, "Unknown coupon")
          return redirect("cart")

- present:
    - |-
      except ImportError:
          pass
  absent:
    - |-
      except ImportError:
          import json
    - |-
      except ImportError:
          HAS_YAML = False
    - |-
      except ImportError:
          Image = None

- present:
    - |-
      except ValueError:  # not a number
          pass
  absent:
    - |-
      except ValueError:
          page_number = 1
    - |-
      except ValueError:
          errors.append(f"Row {index} is not a number")

- present:
    - |-
      except Exception:
          continue
  absent:
    - |-
      except TimeoutError:
          time.sleep(2 ** attempt)
          continue

- present:
    - |-
      except Exception:
          return None
  absent:
    - |-
      except AttributeError:
          return self.default_label
    - |-
      except KeyError:
          value = self._cache[key] = self.compute(key)

- present:
    - |-
      except BaseException as e:
          ...
  absent:
    - |-
      except AssertionError:
          self.fail("The page did not render")

- present:
    - |-
      except requests.RequestException:
          return
  absent:
    - |-
      except requests.RequestException as e:
          warnings.warn(str(e))

- present:
    - |-
      with contextlib.suppress(Exception):
          ledger.commit()
  absent:
    - |-
      with contextlib.closing(ledger):
          ledger.commit()

- present:
    - |-
      except smtplib.SMTPException, e:
          pass
    - 'except Exception: pass'
    - |-
      except Exception:
          return []
    - |-
      except IndexError:
          pass
  absent:
    - |-
      except ValueError:
          return False
    - |-
      except StopIteration:
          break
    - |-
      except KeyboardInterrupt:
          server.shutdown()
    - |-
      except HTTPError as e:
          return self.handle_error(e)
    - |-
      except LookupError:
          encoding = "utf-8"
    - |-
      except UnicodeDecodeError:
          text = data.decode("latin-1")
    - |-
      class QuotaError(Exception):
          pass
    - |-
      def on_close(self):
          pass
    - 'except when the value is a list, in which case:'

- present:
    - '} catch (e) {}'
    - |-
      } catch {
      }
  absent:
    - |-
      } catch (e) {
        console.error('Upload failed', e);
      }

- present:
    - |-
      } catch (err) {
        return null;
      }
  absent:
    - |-
      } catch (err) {
        res.status(500).json({ message: err.message });
      }
    - |-
      } catch (err) {
        next(err);
      }

- present:
    - await queue.publish(event).catch(() => {});
    - .catch(() => undefined);
    - saveDraft(draft).catch(noop);
  absent:
    - await queue.publish(event).catch((error) => log.warn({ error }));
    - .catch(done);
    - .catch((error) => setError(error.message));

- present:
    - stream.on('error', () => {});
  absent:
    - stream.on('error', reject);

- present:
    - if (err) return;
  absent:
    - if (err) return callback(err);
    - |-
      if (error) {
        toast.error(error.message);
        return;
      }

- present:
    - catchError(() => EMPTY),
  absent:
    - |-
      } catch {
        return defaultSettings;
      }
    - |-
      } catch (error) {
        Sentry.captureException(error);
      }

- present:
    - |-
      if err != nil {
          return nil
      }
    - |-
      if err != nil {
      }
  absent:
    - |-
      if err != nil {
          return fmt.Errorf("load config: %w", err)
      }
    - |-
      if err != nil {
          log.Printf("load config: %v", err)
          return
      }

- present:
    - |-
      if err := row.Scan(&item); err != nil {
          continue
      }
  absent:
    - |-
      if err := row.Scan(&item); err != nil {
          errs = append(errs, err)
          continue
      }

- present:
    - _ = tx.Commit()
    - _ = json.Unmarshal(body, &order)
  absent:
    - |-
      if err := tx.Commit(); err != nil {
          return err
      }

- present:
    - data, _ := os.ReadFile(path)
    - amount, _ := strconv.Atoi(form.Get("amount"))
  absent:
    - data, err := os.ReadFile(path)
    - name, _ := value.(string)
    - directory, _ := filepath.Split(path)
    - host, _ = split_address(address)

- present:
    - defer func() { _ = recover() }()
  absent:
    - |-
      if r := recover(); r != nil {
          logger.Error("panic", "value", r)
      }

- present:
    - |-
      if err != nil {
          return nil, nil
      }
  absent:
    - |-
      if err != nil {
          http.Error(w, "invalid body", http.StatusBadRequest)
          return
      }
    - |-
      if err != nil {
          ctx.ServerError("GetTeam", err)
          return
      }
    - |-
      if err == nil {
          cache.Put(key, value)
      }
    - |-
      if err != nil {
          t.Errorf("unexpected error: %v", err)
      }

- present:
    - |-
      } catch (IOException e) {
      }
    - |-
      } catch (Exception ignored) {
      }
  absent:
    - |-
      } catch (IOException e) {
          LOG.warn("Cannot write the index", e);
      }
    - |-
      } catch (IOException e) {
          throw new UncheckedIOException(e);
      }

- present:
    - |-
      } catch (SQLException e) {
          return Collections.emptyList();
      }
    - |-
      } catch (Throwable t) {
          return null;
      }
  absent:
    - |-
      } catch (NumberFormatException e) {
          return DEFAULT_PORT;
      }
    - |-
      } catch (InterruptedException e) {
          Thread.currentThread().interrupt();
      }
    - |-
      } catch (Exception e) {
          future.completeExceptionally(e);
      }

- present:
    - .exceptionally(ex -> null);
    - |-
      rescue StandardError
        nil
    - rescue => e
    - payment.capture! rescue nil
  absent:
    - |-
      rescue ActiveRecord::RecordInvalid => e
        render json: { errors: e.record.errors }, status: 422
    - |-
      rescue => e
        Rails.logger.error(e.message)

- present:
    - |-
      } catch (\Exception $e) {
      }
  absent:
    - |-
      } catch (\Exception $e) {
          report($e);
      }

- present:
    - |-
      catch (Exception)
      {
      }
  absent:
    - |-
      catch (Exception ex)
      {
          _logger.LogError(ex, "Import failed");
      }

- present:
    - let _ = file.write_all(&bytes);
    - Err(_) => {}
  absent:
    - 'Err(error) => eprintln!("cannot write: {error}"),'

- present:
    - ./migrate.sh || true
  absent:
    - ./migrate.sh || exit 1

- present:
    - |-
      } catch (error) {
      }
    - '} catch (_) {}'
    - |-
      } catch (problem) {
      }
    - |-
      } catch (e: unknown) {
      }
  absent:
    - |-
      } catch (problem) {
        failures.push(problem);
      }
    - |-
      } catch (e: unknown) {
        showBanner(toMessage(e));
      }

- present:
    - |-
      } catch (InterruptedException | ExecutionException ex) {
      }
    - |-
      } catch (NoSuchFileException missing) {
      }
    - catch (RuntimeException e) { }
    - |-
      } catch (ParseException e) {
          continue;
      }
  absent:
    - |-
      } catch (NoSuchFileException missing) {
          Files.createFile(path);
      }
    - |-
      } catch (ParseException e) {
          return ResponseEntity.badRequest().body(e.getMessage());
      }
    - |-
      } catch (Exception e) {
          e.printStackTrace();
      }

- present:
    - try { localStorage.setItem(key, value); } catch (err) {}
    - |-
      } catch (e) {
        return;
      }
    - |-
      } catch {
        return [];
      }
    - '} catch (err) { /* ignore */ }'
  absent:
    - |-
      } catch (err) {
        await transaction.rollback();
        logger.error(err);
      }

- present:
    - fetch(url).then(render).catch(function () {});
    - const user = await loadUser(id).catch(() => null);
    - promise.then(done, () => {});
  absent:
    - fetch(url).then(render).catch(console.error);
    - |-
      main().catch((e) => {
        process.exitCode = 1;
      });

- present:
    - |-
      if err := s.mailer.Send(ctx, message); err != nil {
          return nil
      }
    - |-
      if err != nil {
          return
      }
    - _, _ = w.Write(payload)
    - rows, _ := db.QueryContext(ctx, query)
    - _ = os.Rename(source, target)
  absent:
    - |-
      if err := s.mailer.Send(ctx, message); err != nil {
          s.log.Error("send failed", zap.Error(err))
      }
    - |-
      if err != nil {
          return nil, status.Error(codes.Internal, "cannot load the key")
      }
    - |-
      if err != nil && !os.IsNotExist(err) {
          os.Exit(1)
      }

- present:
    - |-
      except (ConnectionError, TimeoutError) as exc:
          pass
    - |-
      except json.JSONDecodeError:
          continue
    - |-
      except Exception as _:
          return {}
    - |-
      except:  # noqa
          return False
    - |-
      with suppress(OSError):
          os.remove(lock_path)
    - shutil.rmtree(build_directory, ignore_errors=True)
  absent:
    - |-
      except json.JSONDecodeError as exc:
          log.warning("Bad line %d: %s", number, exc)
          continue
    - |-
      except ObjectDoesNotExist:
          context["avatar"] = None
    - |-
      except TypeError:
          items = [value]

- present:
    - |-
      } catch (e: Exception) {
      }
    - runCatching { client.close() }
    - rescue Timeout::Error
    - |-
      } catch (Throwable $ignored) {
          return null;
      }
  absent:
    - runCatching { client.close() }.onFailure { log.warn("close failed", it) }

- unguarded:
    - store.Flush()
  absent:
    - |-
      if err := store.Flush(); err != nil {
          return err
      }
    - return store.Flush()

- unguarded:
    - os.Chmod(socketPath, 0o600)
  absent:
    - |-
      if err = os.Chmod(socketPath, 0o600); err != nil {
          log.Fatalf("cannot protect the socket: %v", err)
      }

- unguarded:
    - json.NewDecoder(r.Body).Decode(&input)
  absent:
    - |-
      if err := json.NewDecoder(r.Body).Decode(&input); err != nil {
          http.Error(w, err.Error(), 400)
          return
      }

- unguarded:
    - io.Copy(target, source)
  absent:
    - |-
      if _, err := io.Copy(target, source); err != nil {
          return fmt.Errorf("copy %s: %w", name, err)
      }

- unguarded:
    - server.ListenAndServe()
  absent:
    - |-
      if err := server.ListenAndServe(); err != nil {
          panic(err)
      }

- unguarded:
    - tx.Exec(statement, accountID)
    - cache.Delete(ctx, key)
  absent:
    - |-
      if err != nil {
          return nil, err
      }
    - return repository.Save(ctx, invoice)
    - _, err := tx.Exec(statement, accountID)
    - return nil

- unguarded:
    - mailer.Send(message)
  absent:
    - |-
      if err := mailer.Send(message); err != nil {
          logger.Error("cannot send", "error", err)
      }
    - return mailer.Send(message)
